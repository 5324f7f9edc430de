"""The commands of `dbics`. Each function's docstring is its command's help.

A job is imported only when its command runs, so that the help loads no heavy package.
"""
