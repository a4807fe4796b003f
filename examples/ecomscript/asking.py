"""Asks the language model, and remembers every usable answer so that no call is paid for twice."""

import hashlib
import json
import sqlite3
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, TypeVar

import openai
from pydantic import BaseModel, ValidationError

Answer = TypeVar("Answer", bound=BaseModel)

_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent")


class Memory:
    """Results by what they were computed from, so a changed input, prompt or model is never answered from memory."""

    def __init__(self, path: Path) -> None:
        self.database = sqlite3.connect(path, isolation_level=None)
        self.database.execute("PRAGMA journal_mode=WAL")
        self.database.execute("CREATE TABLE IF NOT EXISTS result (key BLOB PRIMARY KEY, value BLOB)")

    def get(self, inputs: Any) -> bytes | None:
        row = self.database.execute("SELECT value FROM result WHERE key = ?", [self._key(inputs)]).fetchone()
        return row[0] if row else None

    def put(self, inputs: Any, value: bytes) -> None:
        self.database.execute("INSERT OR REPLACE INTO result VALUES (?, ?)", [self._key(inputs), value])

    def _key(self, inputs: Any) -> bytes:
        return hashlib.sha256(json.dumps(inputs).encode()).digest()


class Asker:
    def __init__(self, endpoint: str, key: str, model: str, parallel: int, memory: Memory) -> None:
        self.key, self.model, self.parallel, self.memory = key, model, parallel, memory
        self.calls = self.failures = 0
        hooks = {"request": [self._set_headers]}
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=False, event_hooks=hooks)
        self.client = openai.OpenAI(base_url=endpoint, api_key="set-for-each-request", http_client=http)

    def ask(self, prompts: Mapping[str, str], shape: type[Answer]) -> dict[str, Answer]:
        """The answers by name, in the order of `prompts`. One that fails is reported and left out."""
        schema = {"name": shape.__name__.lower(), "strict": True, "schema": shape.model_json_schema()}
        inputs = {name: [self.model, prompt, schema] for name, prompt in prompts.items()}
        missing = {prompts[name]: name for name in prompts if self.memory.get(inputs[name]) is None}
        pool = ThreadPoolExecutor(self.parallel)
        try:
            calls = {pool.submit(self._call, prompt, schema): name for prompt, name in missing.items()}
            for call in as_completed(calls):
                self.calls += 1
                try:
                    answer = shape.model_validate_json(call.result())
                    self.memory.put(inputs[calls[call]], answer.model_dump_json().encode())
                except (ValueError, openai.BadRequestError) as error:
                    self.failures += 1
                    why = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
                    print(f"No {schema['name']} for {calls[call]}: {why}", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)
        stored = {name: self.memory.get(inputs[name]) for name in prompts}
        return {name: shape.model_validate_json(text) for name, text in stored.items() if text}

    def _call(self, prompt: str, schema: dict[str, Any]) -> str:
        body = {
            "model": self.model,
            "messages": [{"role": "user", "content": prompt}],
            "temperature": 0,
            "seed": 0,
            "max_tokens": 1024,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        try:
            choice = json.loads(self.client.post("/chat/completions", cast_to=str, body=body))["choices"][0]
            if choice.get("finish_reason") == "length":
                raise ValueError("the reply was cut off")
            return choice["message"]["content"] or ""
        except (LookupError, TypeError):
            raise ValueError("the server's answer is not a chat completion") from None

    def _set_headers(self, request: Any) -> None:
        """The library adds headers from OPENAI_* variables, and those were not meant for this endpoint."""
        for name in [name for name in request.headers if name.lower() not in _HEADERS]:
            del request.headers[name]
        if self.key:
            request.headers["Authorization"] = f"Bearer {self.key}"
