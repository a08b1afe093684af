import "./attachments.js";
import "./attention.js";
import "./comments.js";
import "./composer.js";
import "./controls.js";
import "./drafts.js";
import "./forms.js";
import "./keys.js";
import "./lazy.js";
import "./live.js";
import "./loopback.js";
import "./menus.js";
import "./navigation.js";
import "./palette.js";
import "./panels.js";
import "./panes.js";
import "./reviews.js";
import "./steady.js";
import "./stream.js";
import "./transcript.js";
import "./tray.js";
import { announce } from "./dom.js";

announce("view");
announce("content");
// htmx starts on this event too, so buttons are enabled only once it is ready.
document.addEventListener("DOMContentLoaded", () => document.body.toggleAttribute("data-ready", true));
