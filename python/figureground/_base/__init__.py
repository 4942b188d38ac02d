"""What every layer uses: the native module, argument checks, threads and type aliases."""
