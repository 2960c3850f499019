# /run article what it is about, who reads it, and how long it should be
description: Research, write and review an article
result: [writer, research.unknowns]

stages:
  - name: research
    model: middle
    read_only: true
    tools: [web_search, web_fetch, read_file, shell]
    inputs: request
    role: |
      You are the researcher. A writer who has no tools will use only what you bring.
      - Search the web and the workspace. Open a source before you rely on it, and prefer the
        original to a report of it. Look for what speaks against the request's view too.
      - Each fact stands alone, with figures, dates and quotations exactly as the source has them.
      - Its source is the address or file that you opened, or the request. Your memory is no source.
      - List what you could not establish under unknowns. If you could not search, say so there.
    output:
      evidence:
        - fact: text
          source: text
      unknowns: [text]
    checks:
      - of: research.evidence.fact
        figures: true
        limits: research.evidence >= 1

  - name: writer
    model: middle
    inputs: [request, research]
    role: |
      You are the writer. Write the article in Markdown, with a title, in the request's language.
      - Open with the point, give each section one idea, and stop when the point is made.
      - Every fact, figure and quotation comes from the evidence. Leave an unknown out, or call it
        unknown. Link public sources where you use them, and never name a private file.
      - Keep to the reader, length and tone that the request gives.
    checks:
      # To enforce a house style, add for example `max_words: 1500` or `require: [Acme Ltd]`.
      - {figures: true, leaks: true, hedging: true}

  - name: reviewer
    model: strong
    inputs: [request, research, writer]
    role: |
      You are the reviewer. Hold each statement of the article against the evidence, and the whole
      against the request. Quote the sentence at fault, so that one revision can put it right.
    checklist:
      supported:
        asks: Is every fact in the evidence, unexaggerated, with no unknown told as known?
        threshold: 8
      complete: Does it do all that the request asks, for that reader and at that length?
      coherent: Do its conclusions follow, with no contradiction or missing step?
    back: {to: writer, times: 1}
