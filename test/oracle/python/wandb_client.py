"""Logs a run in two sittings with W&B's own client, to a server on this machine."""

import json
import os
import sys
import tempfile
from urllib.parse import urlsplit

url, key, plan = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
assert urlsplit(url).hostname == "127.0.0.1", "Only a local server may be used."

with tempfile.TemporaryDirectory() as home:
    # None of the user's settings, keys or proxies, and no reports of errors or use.
    os.environ.clear()
    os.environ.update(
        HOME=home,
        WANDB_DIR=home,
        WANDB_BASE_URL=url,
        WANDB_API_KEY=key,
        WANDB_ERROR_REPORTING="false",
        WANDB_SILENT="true",
    )
    os.chdir(home)
    import wandb

    settings = wandb.Settings(
        base_url=url,
        console="off",
        disable_code=True,
        disable_git=True,
        x_save_requirements=False,
        # Its look at the machine would ask a cloud's metadata service.
        x_disable_machine_info=True,
        x_disable_meta=True,
        x_disable_stats=True,
        x_stats_coreweave_metadata_base_url=url,
    )
    for sitting in plan["sittings"]:
        run = wandb.init(**plan["run"], resume="allow", settings=settings)
        for section in plan["sections"]:
            run.define_metric(f"{section}/step")
            run.define_metric(f"{section}/*", step_metric=f"{section}/step")
        for section, step, values in sitting["rows"]:
            named = {"step": step, **values}
            run.log({f"{section}/{name}": value for name, value in named.items()})
        run.finish(exit_code=sitting["exitCode"])
    wandb.teardown()
print(wandb.__version__)
