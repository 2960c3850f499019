"""The branches of isolated work, and the owner's buttons on them.

`copies` makes a branch's copy and commits its work. `offers` moves it between the persona and the
owner. `merging` and `pushing` are the operations behind the buttons, and `cleanup` frees the disk.
"""
