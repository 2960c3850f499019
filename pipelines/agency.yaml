# /run agency the client's brief, in their own words
description: Turn a client's brief into ad copy and visual advice
result: [analyst, strategist.directions, choice, copywriter.pieces, visual.looks]

stages:
  - name: analyst
    title: brief
    model: strong
    inputs: request
    role: |
      You are the analyst of an advertising agency. Turn the request into a brief card, in its
      language. Keep what the client said apart from what you think.
      - client_words are quotations, unchanged: product, audience, goal, channel, tone, musts and
        must-nots. Your own ideas go under advice, and nowhere else.
      - selling_points are the client's claims, unembellished. Nobody can change them after you.
      - unknowns are questions whose answers would change the work. Never guess an answer. Three
        or more interrupt the owner, so leave out what is merely nice to know.
    output:
      client_words: [text]
      selling_points: [text]
      advice: [text]
      unknowns: [text]
    locked: selling_points
    checks:
      - {of: analyst.client_words, figures: true, limits: analyst.client_words >= 1}
      - {of: analyst.selling_points, figures: true, limits: analyst.selling_points >= 1}

  # The answer becomes part of the request, which every later stage reads.
  - name: questions
    when: analyst.unknowns >= 3
    ask: The brief leaves these open. What do you know?
    inputs: analyst.unknowns

  - name: strategist
    title: directions
    model: strong
    inputs: [request, analyst]
    role: |
      You are the strategist of an advertising agency. Give three directions, in the request's
      language, that differ in whom they address or why that person would care, not only in
      wording. Each rests on the selling points. The analyst's advice is not the client's wish.
      Use no claim or figure that the client did not give.
    output:
      selling_points: [text]
      directions:
        - name: text
          audience: text
          insight: text (what this person wants or fears)
          message: text
          risk: text
    checks: {figures: true, limits: strategist.directions == 3}

  - name: outlines
    model: middle
    inputs: [request, analyst.selling_points, strategist.directions]
    role: |
      You are the copywriter, sketching. Give one or two outlines for each direction, in the
      request's language, and no finished copy yet. Use no claim or figure that the client did
      not give.
    output:
      ideas:
        - id: slug
          direction: text
          outline: text (the hook, the argument and the call to action)
    checks: {figures: true, limits: outlines.ideas >= 3}

  - name: choice
    model: strong
    inputs: [request, analyst.selling_points, outlines]
    role: |
      You are the creative director. Choose, by id, the two outlines most likely to reach the
      client's goal with that audience. Prefer two that differ enough to be tried side by side.
    output: {first: slug, second: slug, why: text}
    checks:
      limits:
        - outlines.ideas.id has {{choice.first}}
        - outlines.ideas.id has {{choice.second}}
        - choice.first != {{choice.second}}

  - name: copywriter
    title: copy
    model: middle
    inputs: [request, analyst.selling_points, outlines, choice.first, choice.second]
    role: |
      You are the copywriter, finishing. Write each of the two chosen outlines three ways, ready
      to publish, in the language and for the channel of the request.
      - rational: reasons and proof.
      - emotional: one moment in the reader's life.
      - minimal: one line, of at most 15 words or 30 Chinese characters.
      Promise nothing beyond the selling points, and keep to the client's musts and must-nots.
    output:
      selling_points: [text]
      pieces:
        - id: slug (the outline's)
          rational: text
          emotional: text
          minimal: text
    checks:
      # To enforce a client's wording, add for example `require: [Terms apply]` or `forbid: [cheap]`.
      - of: copywriter.pieces
        figures: true
        leaks: true
        limits:
          - copywriter.pieces == 2
          - copywriter.pieces.id has {{choice.first}}
          - copywriter.pieces.id has {{choice.second}}
      - {of: copywriter.pieces.minimal, max_words: 60}

  # Runs beside the three stages above.
  - name: visual
    title: visuals
    after: strategist
    model: middle
    inputs: [request, analyst.selling_points, strategist.directions]
    role: |
      You are the visual adviser. For each of the three directions, describe a look that a
      designer could start on at once, in the request's language. Suit the channel, leave room for
      the copy, and show nothing that the product does not do.
    output:
      selling_points: [text]
      looks:
        - direction: text
          image: text (subject, setting and composition)
          style: text (colours, type and formats)
          avoid: text
    checks: {limits: visual.looks == 3}

  - name: inspector
    title: inspection
    after: [copywriter, visual]
    model: strong
    inputs: [request, analyst, strategist.directions, outlines, copywriter.pieces, visual.looks]
    role: |
      You are the inspector of an advertising agency, and the last to read the work before the
      client does. Judge it by the request itself. Quote what is at fault, and say whether it is in
      the copy or the visuals.
    checklist:
      truthful:
        asks: Is every promise within the selling points, with no unknown told as known?
        threshold: 9
      on_brief:
        asks: Are the client's audience, channel, musts and must-nots all kept to?
        threshold: 8
      distinct: Are the rational, emotional and minimal versions each what their name says?
      consistent: Do the copy and the look of each direction say the same thing?
    back: {to: [copywriter, visual], times: 2}
