"""The `throughput` study: how many steps and episodes a second, and on which backend?"""
