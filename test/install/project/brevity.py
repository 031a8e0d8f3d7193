def brevity(completions, **kwargs):
    return [1 / (1 + len(reply[0]["content"])) for reply in completions]
