"""`tripdemo publish OWNER/NAME`: a Hugging Face Space, or its files in a folder."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from tripdemo.errors import InvalidRequest

if TYPE_CHECKING:
    from tripdemo.publishing.hub import Remote
    from tripdemo.publishing.space import Space
    from tripdemo.publishing.variables import Variables

_Names = list[str] | None


def publish(
    context: typer.Context,
    name: Annotated[str | None, Argument(metavar="OWNER/NAME", help="The Space to create or update.")] = None,
    workflow: Annotated[str | None, Option(metavar="FILE.py:NAME", help="A workflow of your own.")] = None,
    static: Annotated[bool, Option("--static", help="A gallery of recorded runs, with no server.")] = False,
    to: Annotated[Path | None, Option(metavar="FOLDER", help="Write the files here; upload nothing.")] = None,
    run: Annotated[_Names, Option(help="A run for the gallery: its id, its link or a trace file.")] = None,
    include: Annotated[list[Path] | None, Option(help="A file or folder that your workflow reads.")] = None,
    secret: Annotated[_Names, Option(help="An environment variable to send as a secret.")] = None,
    variable: Annotated[_Names, Option(help="One to send that anyone may read.")] = None,
    without: Annotated[_Names, Option(help="A setting to keep from the Space, or take off it.")] = None,
    hardware: Annotated[str | None, Option(help="Such as cpu-basic. A new Space gets ZeroGPU.")] = None,
    private: Annotated[bool, Option("--private", help="Make the Space private.")] = False,
    yes: Annotated[
        bool, Option("--yes", "-y", help="Upload without asking. No key goes unless it is named.")
    ] = False,
) -> None:
    """Publish the app, your own workflow or a gallery of runs as a Hugging Face Space."""
    from huggingface_hub import SpaceHardware

    from tripdemo.publishing.hub import Remote
    from tripdemo.publishing.leaks import leaks
    from tripdemo.publishing.space import ZERO_GPU, app_space
    from tripdemo.publishing.variables import Variables, from_environment, keys_here, to_keep_back

    flavours = [flavour.value for flavour in SpaceHardware]
    for mistaken, advice in (
        (not name and not to, "Name the Space as OWNER/NAME, or a folder with --to."),
        (run and not static, "--run chooses the runs of a gallery, so it needs --static."),
        (
            static and (hardware or secret or variable or include),
            "A gallery takes no --hardware, --secret, --variable or --include.",
        ),
        (include and not workflow, "--include adds files to a --workflow."),
        (hardware and hardware not in flavours, f"--hardware must be one of: {', '.join(flavours)}."),
    ):
        if mistaken:
            raise InvalidRequest(advice)
    remote = None if to else Remote(name or "")
    title = (name or "tripdemo").rpartition("/")[2]
    asks = not yes and sys.stdin.isatty()
    held = [*remote.secrets, *remote.variables] if remote else []

    def confirm(name: str) -> bool:
        # For a folder nothing is sent, and every setting is listed as one to set by hand.
        return remote is None or (asks and typer.confirm(f"Send {name} to the Space as a secret?"))

    if static:
        from tripdemo.publishing.gallery import gallery_space

        space = gallery_space(title, workflow, run or (), context.obj())
        variables = Variables(withdrawn=frozenset(to_keep_back(name, held) for name in without or ()))
    else:
        hardware = hardware or (remote and remote.hardware) or ZERO_GPU
        space = app_space(title, workflow, include or (), zero_gpu=hardware == ZERO_GPU)
        variables = from_environment(
            secret or (), without or (), variables=variable or (), held=held, confirm=confirm
        )

    kind = (
        "a static Space" if static else f"a Gradio Space on {'ZeroGPU' if hardware == ZERO_GPU else hardware}"
    )
    warnings = [
        f"Warning: {leak} Whoever can read the Space's files can use it."
        for leak in leaks(space, keys_here())
    ]
    if remote is None:
        assert to
        space.write(to.expanduser())
        print(f"Wrote {kind} to {to}:", *_listing(space), *warnings, sep="\n")
        if unwritten := sorted(variables.public | variables.secret):
            print(f"Settings are not written to files. Set these on the Space: {', '.join(unwritten)}")
        for key, why in variables.left_out.items():
            print(f"Not {key}: {why}")
        return
    print(f"This will {'update' if remote.exists else 'create'} {name}, {kind}, and upload:")
    print(*_listing(space), *_settings(variables), sep="\n")
    if stale := remote.stale(space):
        print(f"It will delete what an earlier version left there: {', '.join(stale)}")
    if held:
        print("The Space already holds:", *_holdings(remote, variables), sep="\n")
    if not private:
        has_keys = variables.secret or set(remote.secrets) - variables.withdrawn
        spending = ", and visitors' runs use the keys" if has_keys else ""
        print(f"Unless the Space is private, anyone can read the files and variables{spending}.")
    for warning in warnings:
        print(warning)
    if asks:
        typer.confirm("Publish?", abort=True)
    elif not yes:
        raise InvalidRequest("Nothing was published. With no terminal to ask in, add --yes.")
    print(f"Published: {remote.publish(space, variables, hardware, private=private)}")


def _listing(space: "Space") -> list[str]:
    from humanize import naturalsize

    sizes: defaultdict[str, list[int]] = defaultdict(list)
    for path, content in sorted(space.files.items()):
        sizes["tripdemo/" if path.startswith("tripdemo/") else path].append(len(content))
    return [
        f"  {path}  ({f'{len(each)} files, ' if each[1:] else ''}{naturalsize(sum(each))})"
        for path, each in sizes.items()
    ]


def _settings(variables: "Variables") -> list[str]:
    return [
        *(f"  variable {key}={value}" for key, value in variables.public.items()),
        *(f"  secret {key}" for key in variables.secret),
        *(f"  not {key}: {why}" for key, why in variables.left_out.items()),
    ]


def _holdings(remote: "Remote", variables: "Variables") -> list[str]:
    def fate(name: str) -> str:
        if name in variables.withdrawn:
            return "which will be deleted"
        return "which will be replaced" if name in variables.secret | variables.public else "which stays"

    held = (("secret", remote.secrets), ("variable", remote.variables))
    return [f"  {kind} {name}, {fate(name)}" for kind, names in held for name in names]
