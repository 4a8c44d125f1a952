"""What the index can prove about the change from one revision to another. Where it cannot be sure, it says nothing.

`checking.py` answers the call. `breakage.py` needs only the two code graphs; the others also read history,
notes or other repositories.
"""
