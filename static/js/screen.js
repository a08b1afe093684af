// One terminal on the page, and its socket: to a shell, or to a service's log. A dropped connection
// resumes from the last byte received.

import { FitAddon } from "../vendor/xterm/addon-fit.mjs";
import { WebLinksAddon } from "../vendor/xterm/addon-web-links.mjs";
import { Terminal } from "../vendor/xterm/xterm.mjs";
import { make } from "./dom.js";
import { awayFromOurHost } from "./loopback.js";

const SILENCE_MS = 20000; // the server sends something at least every eight seconds
const RETRY_MS = 1000;
const INPUT_PIECE = 64 * 1024;

const styles = Object.assign(make("link", ""), { rel: "stylesheet", href: new URL("../vendor/xterm/xterm.css", import.meta.url) });
await new Promise((resolve) => document.head.append(Object.assign(styles, { onload: resolve, onerror: resolve })));

export class Screen {
  #terminal;
  #socket;
  #timer;
  #received = 0;
  #drawn = 0;
  #replayUntil = 0;
  #controlKey = null;

  constructor(parent, key, url, hooks) {
    Object.assign(this, { key, hooks, url: new URL(url, location.href.replace(/^http/, "ws")) });
    this.element = parent.appendChild(make("div", "screen"));
    const isLog = key.startsWith("log-");
    const openLink = (_, link) => this.#openLink(link);
    const terminal = (this.#terminal = new Terminal({
      fontFamily: getComputedStyle(this.element).fontFamily,
      fontSize: 13,
      scrollback: 10000,
      disableStdin: isLog,
      cursorInactiveStyle: "none", // so that it looks ready for keys only when it gets them
      minimumContrastRatio: 4.5,
      linkHandler: { activate: openLink },
    }));
    this.recolour();
    const fit = new FitAddon();
    terminal.loadAddon(fit);
    terminal.loadAddon(new WebLinksAddon(openLink));
    terminal.open(this.element);
    fit.fit();
    this.resizes = new ResizeObserver(() => fit.fit());
    this.resizes.observe(this.element);
    terminal.onResize(() => this.#sendSize());
    terminal.onData((text) => this.#type(text));
    terminal.onBinary((text) => this.#send(Uint8Array.from(text, (each) => each.charCodeAt(0))));
    terminal.attachCustomKeyEventHandler((event) => !this.#isTheBrowsers(event));
    this.#connect();
  }

  recolour() {
    const { backgroundColor: background, color: foreground } = getComputedStyle(this.element);
    this.#terminal.options.theme = { background, foreground, cursor: foreground, selectionBackground: "#7c80f066" };
  }

  focus() {
    this.#terminal.focus();
  }

  dispose() {
    this.#disconnect();
    this.resizes.disconnect();
    this.#terminal.dispose();
    this.element.remove();
  }

  /** Sends a key that a phone's keyboard lacks, from its on-screen button. */
  press(button) {
    const name = button.dataset.sends;
    if (name === "Control") {
      button.ariaPressed = !this.#controlKey;
      this.#controlKey = this.#controlKey ? null : button;
    } else {
      const arrow = this.#terminal.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[";
      this.#type({ Escape: "\x1b", Tab: "\t" }[name] ?? arrow + name);
    }
    this.focus();
  }

  #isTheBrowsers({ ctrlKey, key }) {
    const isForTheClipboard = key === "v" || (key === "c" && this.#terminal.hasSelection());
    return ctrlKey && (key === "`" || (isForTheClipboard && !navigator.platform.startsWith("Mac")));
  }

  #type(text) {
    // Replayed output may hold a program's old queries to the terminal. Do not answer them again.
    if (this.#drawn < this.#replayUntil && text.startsWith("\x1b")) return;
    if (this.#controlKey && text.length === 1) {
      text = String.fromCharCode(text.toUpperCase().charCodeAt(0) & 31);
      this.press(this.#controlKey);
    }
    const bytes = new TextEncoder().encode(text);
    for (let start = 0; start < bytes.length; start += INPUT_PIECE) this.#send(bytes.subarray(start, start + INPUT_PIECE));
  }

  #openLink(link) {
    const url = awayFromOurHost(link, this.hooks.previewHost);
    if (["http:", "https:"].includes(url.protocol)) open(url, "_blank", "noreferrer");
  }

  #send(data) {
    const socket = this.#socket;
    if (socket.readyState === WebSocket.OPEN) socket.send(data);
    else if (socket.readyState === WebSocket.CONNECTING) socket.addEventListener("open", () => socket.send(data));
  }

  #sendSize() {
    this.#send(JSON.stringify({ rows: this.#terminal.rows, columns: this.#terminal.cols }));
  }

  #connect() {
    this.#disconnect();
    const { rows, cols: columns } = this.#terminal;
    for (const [name, value] of Object.entries({ rows, columns, shown: this.#received })) this.url.searchParams.set(name, value);
    const socket = (this.#socket = new WebSocket(this.url));
    socket.binaryType = "arraybuffer";
    socket.onclose = () => this.#lost();
    socket.onmessage = ({ data }) => {
      this.#expectNews();
      this.element.removeAttribute("data-offline");
      if (typeof data === "string") this.#heard(JSON.parse(data));
      else this.#draw(new Uint8Array(data));
    };
    this.#sendSize();
    this.#expectNews();
  }

  #heard({ shell, start, replayUntil, ended }) {
    if (ended !== undefined) return this.hooks.onEnd(ended);
    if (start === undefined) return;
    if (!shell || start !== this.#received) this.#terminal.write("\x1bc\x1b[3J");
    if (shell && this.key === "new") {
      this.url.searchParams.set("shell", (this.key = shell));
      this.hooks.onShell(shell);
    } else if (shell && (start !== this.#received || !start)) this.#replayUntil = replayUntil;
    this.#received = start;
  }

  #draw(bytes) {
    const shown = (this.#received += bytes.length);
    this.#terminal.write(bytes, () => {
      this.#drawn = shown;
      this.#send(JSON.stringify({ shown }));
    });
  }

  #expectNews() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#lost(), SILENCE_MS);
  }

  #lost() {
    this.#disconnect();
    this.element.toggleAttribute("data-offline", true);
    this.#timer = setTimeout(() => this.#connect(), RETRY_MS);
  }

  #disconnect() {
    clearTimeout(this.#timer);
    if (this.#socket) Object.assign(this.#socket, { onclose: null, onmessage: null }).close();
  }
}
