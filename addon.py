"""What mitmproxy loads: `mitmdump -s addon.py`."""

from toolfix.proxy.addon import ADDON

addons = [ADDON]
