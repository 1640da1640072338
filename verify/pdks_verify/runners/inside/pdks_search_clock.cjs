// Keeps one script's time. It passes only when the script has nothing else to do, so no timer is waited for.
"use strict";

// A proof waits in earnest, and must end before its runner gives up.
const LONGEST_WAIT = 1500;

class Timer {
  constructor(clock, run, delay, repeats) {
    Object.assign(this, { clock, run, delay: Math.max(Number(delay) || 1, 1), repeats });
    this.refresh();
  }

  refresh() {
    this.due = this.clock.now + this.delay;
    this.clock.timers.add(this);
    return this;
  }

  ref() {
    return this;
  }

  unref() {
    return this;
  }
}

exports.Clock = class Clock {
  now = 0;
  timers = new Set();

  set([callback, delay, ...given], repeats) {
    return new Timer(this, () => callback(...given), delay, repeats);
  }

  // Runs the timer that is due first, and returns whether there was one.
  advance() {
    const next = [...this.timers].reduce((first, it) => (it.due < first.due ? it : first), { due: Infinity });
    if (next.due > LONGEST_WAIT) return false;
    this.now = next.due;
    this.timers.delete(next);
    if (next.repeats) next.refresh();
    try {
      next.run();
    } catch {
      // Like any other error that nothing catches, it is not the script's result.
    }
    return true;
  }
};
