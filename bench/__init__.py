"""Speed and accuracy beside the peers. Run each module as `python -m bench.NAME`."""
