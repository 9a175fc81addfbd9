"""The scripts behind the published figures. Run one as `python -m baselines.NAME`."""
