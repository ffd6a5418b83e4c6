import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Downloads that outlive a checkout: Ollama, models, clients, benchmark data.
CACHE = Path(os.environ.get("TOOLFIX_TEST_CACHE", Path.home() / ".cache/toolfix"))
