almanac list                # running and installed browsers, best first
almanac pick                # the best one's WebSocket URL, or its executable
almanac flags --headless    # the command that would start it
almanac check https://example.com/
