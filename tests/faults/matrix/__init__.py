"""The fault matrix, which test_matrix.py plays: every tool meets every fault, on every store.

cases     which faults there are, worked out from the tool declarations
damage    ways to spoil a result, worked out from its type
visits    for each tool, a conversation that reaches it
saboteur  knows when the call that a case names is being made
seams     one file for each store, which makes the fault happen there
"""
