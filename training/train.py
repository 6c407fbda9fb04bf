"""Trains the wish reader: a low-rank adapter on roberta-base, and a linear head for each question.

    pip install torch transformers peft
    python training/train.py ADAPTER.safetensors [--epochs 4] [--rate 1] [--changes] [--resume EARLIER]

The heads say of each token: the role of the place that it names, the other wish that it belongs to, and
whether a span begins there. One more says of the whole text whether they bring a vehicle. A text is read
twice: as typed, to find the places, and then with each place masked, so that a name cannot sway its role.
"""

import argparse
import json
import random
import time
from pathlib import Path

import torch
from lines import MARKS, ROLES, Line, read_changes, read_lines
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

BASE = "FacebookAI/roberta-base"
HEADS = {"role": ROLES, "mark": MARKS, "begins": ("", "yes"), "own": ("", "yes")}
RANK, FIRST_LAYER, TOKENS_A_BATCH = 28, 2, 448
ADAPTER_RATE, HEAD_RATE = 2.2e-4, 2e-3
MASK, MASKED_SHARE = "<mask>", 0.78
PLACE_WEIGHT = 4  # the roles of places matter most, and few tokens are places
REQUESTS_AMONG_CHANGES = 0.1  # a change may hold any wish that a request can


class Reader(torch.nn.Module):
    def __init__(self, mask_id: int) -> None:
        super().__init__()
        self.mask_id = mask_id
        base = AutoModel.from_pretrained(
            BASE, add_pooling_layer=False, attention_probs_dropout_prob=0, hidden_dropout_prob=0.05
        )
        layers = "|".join(map(str, range(FIRST_LAYER, base.config.num_hidden_layers)))
        targets = rf"encoder\.layer\.({layers})\..*(query|key|value|dense)"
        # With alpha equal to the rank, the adapter's product is added to the weights unscaled.
        self.roberta = inject_adapter_in_model(
            LoraConfig(r=RANK, lora_alpha=RANK, target_modules=targets), base
        )
        self.heads = torch.nn.ModuleDict(
            {name: torch.nn.Linear(base.config.hidden_size, len(labels)) for name, labels in HEADS.items()}
        )

    def resume(self, adapter: Path) -> None:
        """A head may have gained labels at its end since the adapter was trained."""
        weights, stored = self.state_dict(), load_file(adapter)
        for name in stored.keys() & weights.keys():
            weights[name][: len(stored[name])] = stored[name] * stored.get(f"{name}.scale", 1)

    def loss(self, batch: list[dict[str, torch.Tensor]]) -> torch.Tensor:
        """A token's label is the set of answers that are right, so one that is not known costs nothing."""
        padded = {
            key: torch.nn.utils.rnn.pad_sequence([each[key] for each in batch], True, padding_value=1)
            for key in batch[0]
        }
        states = self.roberta(padded["ids"], attention_mask=padded["ids"] != 1).last_hidden_state
        total = torch.zeros(())
        for name, head in self.heads.items():
            right = padded[name]
            losses = -head(states).log_softmax(-1).masked_fill(~right, -1e4).logsumexp(-1)
            if name == "role":
                losses = losses * torch.where(padded["ids"] == self.mask_id, PLACE_WEIGHT, 1)
            total = total + losses.sum() * (0.5 if name == "begins" else 1)
        return total / TOKENS_A_BATCH


class Muon(torch.optim.Optimizer):
    """Steps along the momentum with all its singular values made equal (Jordan et al., 2024).

    PyTorch's own works in bfloat16, which doubles the time of a step on a CPU that lacks it.
    """

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            update = weights.grad.lerp(momentum.lerp_(weights.grad, 0.1), 0.9)
            wide, target = (update, weights) if len(update) == RANK else (update.T, weights.T)
            squares, axes = torch.linalg.eigh(wide @ wide.T)
            scales = (squares + 1e-5 * squares[-1] + 1e-20).rsqrt()
            target -= group["lr"] * wide.shape[1] ** 0.5 * (axes * scales) @ axes.T @ wide


def encoded(line: Line, tokenizer) -> dict[str, torch.Tensor]:
    tokens = tokenizer(f" {line.text}", return_offsets_mapping=True, truncation=True)
    right = {name: torch.ones(len(tokens.input_ids), len(HEADS[name]), dtype=torch.bool) for name in HEADS}

    def label(head: str, at: int, *answers: str) -> None:
        right[head][at] = torch.tensor([each in answers for each in HEADS[head]])

    label("own", 0, "yes" if line.own else "")
    previous = None
    for at, (_, end) in list(enumerate(tokens.offset_mapping))[1:-1]:
        span = next((span for span in line.spans if span.start < end - 1 <= span.end), None)
        if not (span and span.mark == "foreign"):
            if not (span and span.role):
                label("role", at, "")
            else:
                label("role", at, *(span.roles if line.text[span.start : span.end] == MASK else ROLES[1:]))
        if line.whole:
            label("mark", at, span.mark if span else "")
        if span:
            label("begins", at, "" if span is previous else "yes")
        previous = span
    return {"ids": torch.tensor(tokens.input_ids), **right}


def varied(lines: list[Line]) -> list[Line]:
    """Drops capitals, joins short lines into longer texts, and masks the places in most."""
    found: list[Line] = []
    for line in random.sample(lines, len(lines)):
        if random.random() < 0.12 and line.text.isascii():
            line = line.lowered()
        joinable = found and all(each.whole and not each.is_a_change for each in (found[-1], line))
        if joinable and len(line.text) < 120 and random.random() < 0.3:
            line = found.pop().followed_by(line)
        found.append(line)
    return [line.renamed(MASK) if random.random() < MASKED_SHARE else line for line in found]


def batches(lines: list[Line], tokenizer) -> list[list[dict[str, torch.Tensor]]]:
    """Lines of like length go together, so that little time is spent on padding."""
    found: list[list[dict[str, torch.Tensor]]] = [[]]
    for each in sorted((encoded(line, tokenizer) for line in lines), key=lambda each: len(each["ids"])):
        if (len(found[-1]) + 1) * len(each["ids"]) > TOKENS_A_BATCH:
            found.append([])
        found[-1].append(each)
    return random.sample(found, len(found))


def packed(trained: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """The heads in 16 bits, and the adapter in 8 with a scale for each row."""
    found = {name: weights.detach().half() for name, weights in trained.items()}
    for name in [name for name in found if ".lora_" in name]:
        scale = found[name].float().abs().amax(dim=1, keepdim=True).clamp(min=1e-8) / 127
        found |= {name: (found[name] / scale).round().to(torch.int8), f"{name}.scale": scale}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adapter", type=Path)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--rate", type=float, default=1, help="scales the learning rates")
    parser.add_argument("--changes", action="store_true", help="learn the lines that change a plan")
    parser.add_argument("--resume", type=Path)
    given = parser.parse_args()
    random.seed(given.epochs)
    torch.manual_seed(0)

    tokenizer = AutoTokenizer.from_pretrained(BASE)
    reader = Reader(tokenizer.mask_token_id)
    if given.resume:
        reader.resume(given.resume)
    trained = {name: weights for name, weights in reader.named_parameters() if weights.requires_grad}
    requests, changes = (
        [line for line in each if not line.held_out] for each in (read_lines(), read_changes())
    )
    some = int(REQUESTS_AMONG_CHANGES * len(requests))
    epochs = (
        changes + random.sample(requests, some) if given.changes else requests for _ in range(given.epochs)
    )
    steps = [batch for lines in epochs for batch in batches(varied(lines), tokenizer)]
    matrices = [weights for name, weights in trained.items() if ".lora_" in name]
    optimisers = [
        Muon(matrices, {"lr": given.rate * ADAPTER_RATE}),
        torch.optim.AdamW(reader.heads.parameters(), given.rate * HEAD_RATE, betas=(0.9, 0.98)),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / 20, 1 - step / len(steps)))
        for each in optimisers
    ]
    reader.train()
    began, losses = time.monotonic(), []
    for step, batch in enumerate(steps, 1):
        loss = reader.loss(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        losses.append(loss.item())
        if step % 50 == 0 or step == len(steps):
            minutes = (time.monotonic() - began) / 60
            print(f"{step}/{len(steps)}  loss {sum(losses[-50:]) / 50:.3f}  {minutes:.1f} min", flush=True)
            save_file(packed(trained), given.adapter, {"base": BASE, "heads": json.dumps(HEADS)})


if __name__ == "__main__":
    main()
