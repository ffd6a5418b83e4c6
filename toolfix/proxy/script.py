"""The script that the `toolfix` command gives mitmproxy."""

from toolfix.proxy.addon import ADDON

addons = [ADDON]
