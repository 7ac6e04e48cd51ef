# SPDX-License-Identifier: GPL-2.0
"""Sphinx's settings. 'make docs' passes the version."""

project = "rdmatrace"
highlight_language = "none"
html_show_copyright = False
# Smart quotes would turn the "--" of an option into a dash.
smartquotes = False
