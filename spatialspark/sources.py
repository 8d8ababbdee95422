"""Where a saved model is loaded from: a folder, a store or MLflow."""

import re
from pathlib import Path

MODEL_URIS = ("models:/", "runs:/")


def local_folder(source: str | Path) -> Path:
    """Return a saved model as a folder on this machine, fetching it if `source` is a URI."""
    text = str(source)
    if text.startswith(MODEL_URIS):
        from spatialspark.runtime.mlflow_server import download_model

        return download_model(text)
    if re.match(r"\w{2,}:/|.*://", text):
        from spatialspark.runtime.storage import download

        folder = download(text)
    else:
        folder = Path(source).expanduser()
    return folder / "artifacts" / "model" if (folder / "MLmodel").exists() else folder
