"""Runs in an empty network namespace: a model that plays a list of steps, and the client that talks to it.

Reads {"command", "port", "steps"} on stdin, and prints {"code", "output", "prompt", "seen"}.
"""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = {"say": "Done."}
TOLD = "<what it was told>"
SUBTASK = "This is the subtask."
_TEXT_KEYS = ("text", "content", "output", "parts", "functionResponse", "response", "error")


def text_of(value):
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    if isinstance(value, dict):
        return text_of([value.get(key) for key in _TEXT_KEYS])
    return value or ""


def since_the_models_turn(items):
    """A hook's advice may be in a message of its own, beside the result."""
    own = [
        at
        for at, item in enumerate(items)
        if item.get("role") in ("assistant", "model") or item.get("type", "").endswith("_call")
    ]
    return text_of(items[own[-1] + 1 :] if own else items)


def filled_in(step, last_seen):
    """The step, with what its pattern finds in the last result in place of TOLD."""
    found = "told" in step and re.search(step["told"], last_seen)
    return json.loads(json.dumps(step).replace(TOLD, json.dumps(found[0])[1:-1])) if found else step


def anthropic_events(step, number, model):
    if "say" in step:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["say"]}
    else:
        block = {"type": "tool_use", "id": f"call_{number}", "name": step["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
    }
    ending = {"stop_reason": "end_turn" if "say" in step else "tool_use"}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_events(step, number, model=None):
    call = {"call_id": f"call_{number}", **{key: step[key] for key in ("name", "namespace") if key in step}}
    if "say" in step:
        content = [{"type": "output_text", "text": step["say"]}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(step["input"], str):
        item = {"type": "custom_tool_call", **call, "input": step["input"]}
    else:
        item = {"type": "function_call", **call, "arguments": json.dumps(step["input"])}
    response = {"id": f"response_{number}"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def chat_events(step, number, model):
    if "say" in step:
        delta, ending = {"content": step["say"]}, "stop"
    else:
        function = {"name": step["name"], "arguments": json.dumps(step["input"])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, ending = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": model}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": ending}], "usage": usage},
    ]


def gemini_events(step, number, model):
    call = {"name": step.get("name"), "args": step.get("input")}
    part = {"text": step["say"]} if "say" in step else {"functionCall": call}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


# By the end of the path: the key of the conversation, and what spells a step.
APIS = {
    "/v1/messages": ("messages", anthropic_events),
    "/v1/responses": ("input", openai_events),
    "/v1/chat/completions": ("messages", chat_events),
    ":streamGenerateContent": ("contents", gemini_events),
}


class Model(BaseHTTPRequestHandler):
    def log_message(self, *_):
        """Keeps the access log out of test output."""

    def do_POST(self):
        self.answer(self.rfile.read(int(self.headers.get("content-length", 0))).decode())

    def answer(self, text):
        body = json.loads(text)
        path, seen, steps = self.path.partition("?")[0], self.server.seen, self.server.steps
        key, events = next((api for end, api in APIS.items() if path.endswith(end)), (None, None))
        if not key:
            self.send_error(404)
            return
        items, number, step = body[key], len(seen), DONE
        asked = text_of([item for item in items if item.get("role") == "user"][:1])
        if SUBTASK in asked or "x-openai-subagent" in self.headers:
            waiting = next((each["child"] for each in steps if "child" in each), [])
            number, step = 1000 + len(waiting), waiting.pop(0) if waiting else DONE
        elif body.get("tools") or key == "input":
            seen.append(since_the_models_turn([body.get("systemInstruction", {}), *items]))
            step = filled_in(steps[number], seen[-1]) if number < len(steps) else DONE
        self.stream(events(step, number, body.get("model")))

    def stream(self, events):
        names = (f"event: {it['type']}\n" if "type" in it else "" for it in events)
        frames = "".join(f"{name}data: {json.dumps(it)}\n\n" for name, it in zip(names, events, strict=True))
        self.reply(200, "text/event-stream", frames)

    def reply(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())


def run_job(model):
    """The finished command, and what the model noted of its requests."""
    job = json.load(sys.stdin)
    server = ThreadingHTTPServer(("127.0.0.1", job["port"]), model)
    server.steps, server.seen = job["steps"], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    run = subprocess.run(job["command"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return run, server.seen


def main():
    run, noted = run_job(Model)
    prompt, *seen = noted or [""]
    json.dump(
        {"code": run.returncode, "output": run.stdout + run.stderr, "prompt": prompt, "seen": seen},
        sys.stdout,
    )


if __name__ == "__main__":
    main()
