# SPDX-License-Identifier: GPL-2.0
"""Sphinx's settings. "make docs" sets KERNEL_SOURCE."""

import os
import sys
from pathlib import Path

_checkout = Path(__file__).resolve().parent.parent
_kernel = Path(os.environ["KERNEL_SOURCE"])

project = "prof_metrics"
version = release = (_checkout / "VERSION").read_text().strip()

sys.path.insert(0, str(_kernel / "Documentation/sphinx"))
extensions = ["kerneldoc"]
kerneldoc_bin = str(_kernel / "scripts/kernel-doc")
kerneldoc_srctree = str(_checkout)
# Otherwise kernel-doc's own warnings would not fail the build.
os.environ["KDOC_WERROR"] = "1"

primary_domain = "c"
c_id_attributes = ["__iomem", "__percpu", "__rcu", "__user", "__must_check"]
highlight_language = "none"
# Options would lose one of their two hyphens.
smartquotes = False

html_show_copyright = False
html_theme_options = {"page_width": "1100px", "sidebar_width": "240px"}
