# SPDX-License-Identifier: GPL-2.0
"""Give every test the harness's options, markers and fixtures."""

pytest_plugins = ["harness.plugin"]
