# SPDX-License-Identifier: GPL-2.0
"""What "make bench" runs. framework.py says how to add a part."""
