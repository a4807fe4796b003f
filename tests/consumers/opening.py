"""Run by the consumers' Python: opens each export under a folder with its real tool, and writes what it saw as JSON.

The folder holds STUDY/FORMAT/. All of it is done in one process, since importing these tools takes longest.
"""

import json
import logging
import sys
from pathlib import Path

import datasets
import lm_eval
import mlcroissant
import yaml
from inspect_ai import eval as inspect_eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from lm_eval.models.dummy import DummyLM
from lm_eval.tasks import TaskManager


def spelled(value):
    """JSON for what is not: a decoded image is its size."""
    return {"size": value.convert("RGB").size} if hasattr(value, "convert") else float(value)


def croissant(folder):
    """Raises for metadata that is not valid. Reads the first record set, whose file's hash is checked."""
    dataset = mlcroissant.Dataset(folder / "croissant.json")
    records = dataset.records(dataset.metadata.record_sets[0].id)
    return sum(1 for _ in records)


def huggingface(folder):
    front = yaml.safe_load((folder / "README.md").read_text(encoding="utf-8").split("\n---\n")[0])
    loaded = {c["config_name"]: datasets.load_dataset(str(folder), c["config_name"]) for c in front["configs"]}
    return {
        task: {split: {"features": rows.features.to_dict(), "rows": list(rows)} for split, rows in splits.items()}
        for task, splits in loaded.items()
    }


class Echo(DummyLM):
    """The dummy model, which also shows that it was handed the images, and is right on every other item."""

    MULTIMODAL = True

    def generate_until(self, requests, disable_tqdm=False):
        for request in requests:
            pictures = request.args[2]["visual"] if len(request.args) > 2 else []
            assert request.args[0].count("<image>") == len(pictures) or not pictures
            assert len(pictures) == len(request.doc["images"])
        return [request.doc["target"] if request.doc_id % 2 == 0 else "lol" for request in requests]


def harness(folder):
    manager = TaskManager(include_path=str(folder), include_defaults=False)
    found = lm_eval.simple_evaluate(Echo(), tasks=manager.all_tags[:1], task_manager=manager, bootstrap_iters=0)
    return {
        name: {
            "scores": found["results"][name],
            "samples": [{"doc": s["doc"], "prompt": s["arguments"][0][0]} for s in samples],
        }
        for name, samples in found["samples"].items()
    }


def inspect(folder):
    def reply(*_):
        output = ModelOutput.from_content("mockllm", "ANSWER: A")
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    model = get_model("mockllm/model", custom_outputs=reply)
    logs = inspect_eval(
        str(folder.relative_to(Path.cwd()) / "tasks.py"), model=model, log_dir="logs", log_realtime=False
    )
    assert all(log.status == "success" for log in logs), [log.error for log in logs]
    return {
        log.eval.task: {
            "scores": {name: metric.value for name, metric in log.results.scores[0].metrics.items()},
            "samples": [
                {
                    "doc": sample.metadata,
                    "target": sample.target,
                    "answer": next(iter(sample.scores.values())).answer,
                    "images": sum(part.type == "image" for part in sample.messages[0].content),
                }
                for sample in log.samples
            ],
        }
        for log in logs
    }


def chat(folder):
    files = sorted(folder.glob("data/*/*.jsonl"))
    return sum(len(datasets.Dataset.from_json(str(file))) for file in files)


TOOLS = {"huggingface": huggingface, "lm-eval": harness, "inspect": inspect, "chat": chat}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    seen = {}
    for export in sorted(Path(sys.argv[1]).glob("*/*")):
        tool = TOOLS.get(export.name, lambda folder: None)
        seen.setdefault(export.parent.name, {})[export.name] = {"records": croissant(export), "loaded": tool(export)}
    Path(sys.argv[2]).write_text(json.dumps(seen, default=spelled))
