"""What the workbench needs of a running Python.

capture   turns a call into graphs, with their inputs and the source files that they name
launch    starts a server for `fast.workbench()`
__main__  calls a document's function for the server, if it cannot be compiled whole
"""
