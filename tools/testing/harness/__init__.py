# SPDX-License-Identifier: GPL-2.0
"""Fetch kernels, build for them, and run tests in UML and QEMU."""
