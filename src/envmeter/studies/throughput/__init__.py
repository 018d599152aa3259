"""How many steps and episodes a second, and on which backend?"""
