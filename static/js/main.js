import "./attachments.js";
import "./comments.js";
import "./composer.js";
import "./controls.js";
import "./drafts.js";
import "./forms.js";
import "./keys.js";
import "./lazy.js";
import "./navigation.js";
import "./panels.js";
import "./panes.js";
import "./stream.js";
import "./transcript.js";
import { announce } from "./dom.js";

announce("view");
announce("content");
