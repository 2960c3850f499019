owners: [1001]
timezone: "UTC"
providers: {"anthropic": {"base_url": "{{MODEL_URL}}"}}
telegram: {"api_url": "{{TELEGRAM_URL}}"}
board: {"offer": {"edits": false}}
secretary: "fay"
