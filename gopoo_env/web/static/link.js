// The socket. Once it has a seat, it gets back to that seat by itself.

import { language } from "./words.js";

const PATIENCE = 6000; // ms without an answer, after which the connection is taken for dead
const LONGEST_RETRY = 4000;
const WORTH_RETRYING = ["too_fast", "fell_behind", "too_many_connections", "no_hello"];

export class Link {
  #socket;
  #timer;
  #failures = 0;

  /** `hello` is the request that takes a seat. `hear` gets each message, and "lost" or "unreachable". */
  constructor(hello, hear) {
    this.hello = hello;
    this.hear = hear;
    this.#open();
  }

  send(request) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify(request));
    this.#timer ??= setTimeout(() => this.#lost(), PATIENCE);
    return true;
  }

  close() {
    this.#stopTimer();
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }

  #open() {
    this.#stopTimer();
    const address = new URL("socket", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address);
    this.#socket.onopen = () => this.send({ ...this.hello, language });
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => this.#lost();
  }

  #receive(message) {
    this.#stopTimer();
    if (message.type === "seated") {
      this.hello = { type: "resume", code: message.code, token: message.token };
      this.#failures = 0;
    }
    if (message.final) {
      if (this.hello.type === "resume" && WORTH_RETRYING.includes(message.reason)) {
        this.hear({ type: "notice", text: message.text });
        return this.#lost();
      }
      this.close();
    }
    this.hear(message);
  }

  #lost() {
    this.close();
    if (this.hello.type !== "resume") return this.hear({ type: "unreachable" });
    const pause = Math.min(LONGEST_RETRY, 250 * 2 ** this.#failures++);
    this.#timer = setTimeout(() => this.#open(), pause);
    this.hear({ type: "lost" });
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }
}
