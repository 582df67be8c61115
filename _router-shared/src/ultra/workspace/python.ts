// Points editable Python installs at the worktree. Python runs this at start-up, whichever environment it is from.

export const SITE_CUSTOMIZE = `# Written by Router Trio: imports that would reach the user's tree go to this worktree.
import os
import sys


def _redirect():
    here = os.path.dirname(os.path.abspath(__file__))
    worktree = os.path.dirname(os.path.dirname(here))
    workspace = os.environ.get("ROUTER_WORKSPACE", worktree)

    def within(folder, path):
        return (path + os.sep).startswith(folder + os.sep)

    environments = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.exec_prefix)]
    staying = [worktree] + [prefix for prefix in environments if not within(prefix, workspace)]

    def moved(path):
        real = os.path.realpath(path)
        if not os.path.isabs(path) or "site-packages" in real or any(within(folder, real) for folder in staying):
            return path
        return worktree + real[len(workspace):] if within(workspace, real) else path

    sys.path[:] = [moved(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = [moved(path) for path in paths]
        elif name == "editables.redirector":  # hatch and pdm
            redirections = module.RedirectingFinder._redirections
            redirections.update({package: moved(path) for package, path in redirections.items()})

    # This file shadows any sitecustomize of the environment, which still has to run.
    sys.path[:] = [path for path in sys.path if path != here]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize
    except ImportError:
        sys.modules["sitecustomize"] = this


_redirect()
`
