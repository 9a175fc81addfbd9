// The socket. It notices when it has died, and gets back to its seat by itself.

import { language } from "./words.js";

const PROTOCOL = 2;
const HEARTBEAT = 2000; // ms
const PATIENCE = 5000; // to open, or to be answered, after which the connection is taken for dead
const LONGEST_RETRY = 4000;
const FIRST_TRIES = 2; // to take a new seat
const WORTH_RETRYING = ["too_fast", "fell_behind", "too_many_connections", "no_hello", "not_yet_saved"];

export class Link {
  #socket;
  #timer; // until the socket is given up, or while there is none, until the next try
  #heartbeat = setInterval(() => this.send({ type: "ping" }), HEARTBEAT);
  #listeners = new AbortController();
  #failures = 0;

  /**
   * `hello` is the request that takes a seat; it has a token, so it can be repeated safely.
   * `hear` gets each message, and "lost" or "unreachable".
   */
  constructor(hello, hear) {
    this.hello = hello;
    this.hear = hear;
    const { signal } = this.#listeners;
    addEventListener("online", () => this.#check(), { signal });
    document.addEventListener("visibilitychange", () => document.hidden || this.#check(), { signal });
    this.#open();
  }

  send(request) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify(request));
    this.#expectAnswer();
    return true;
  }

  close() {
    clearInterval(this.#heartbeat);
    this.#listeners.abort();
    this.#dropSocket();
  }

  /** A phone that wakes, or changes networks, need not wait for the next heartbeat or try. */
  #check() {
    if (!this.send({ type: "ping" })) this.#open();
  }

  #open() {
    this.#dropSocket();
    const address = new URL("socket", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    this.#socket = new WebSocket(address);
    this.#socket.onopen = () => {
      this.#stopTimer();
      this.send({ ...this.hello, language, version: PROTOCOL });
    };
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => this.#lost();
    this.#expectAnswer();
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
    this.#dropSocket();
    const pause = Math.min(LONGEST_RETRY, 250 * 2 ** this.#failures++);
    if (this.hello.type !== "resume" && this.#failures >= FIRST_TRIES) {
      this.close();
      return this.hear({ type: "unreachable" });
    }
    this.#timer = setTimeout(() => this.#open(), pause);
    if (this.hello.type === "resume") this.hear({ type: "lost" });
  }

  #expectAnswer() {
    this.#timer ??= setTimeout(() => this.#lost(), PATIENCE);
  }

  #dropSocket() {
    this.#stopTimer();
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }
}
