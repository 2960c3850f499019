# /run blog what the post should say
#
# Before the first run, fill in the part marked EDIT, and set web.search in config.yaml. Until then
# a run stops early and changes nothing.
description: Write, check, translate and publish a blog post

# EDIT, down to `result`.
project: # the persona whose workspace is the blog; left empty, whoever you asked
settings:
  # The address that posts are under, with no closing slash, such as https://example.com/posts
  # List its domain under `domains` in whitelist.yaml, or each look at the live page needs a card.
  site: UNSET, so fill in the site address in pipelines/blog.yaml
  # The command that deploys, such as hugo && ./upload.sh. Keep `&deploy` in front of it.
  deploy: &deploy UNSET, so fill in the deploy command in pipelines/blog.yaml
  # The folder of posts, within the workspace.
  folder: content/posts
  # Who reads the blog, and the language of the original.
  audience: &audience The blog is in English, for curious people who are new to the subject.
  # Two translations, each with the code for its file's name. For more or fewer, copy or delete a
  # `translate` stage, and its name and its file in `publish`.
  language-1: &language-1 Translate into Traditional Chinese, as it is written in Taiwan.
  code-1: zh-hant
  language-2: &language-2 Translate into Japanese.
  code-2: ja

result: [final.title, address]

stages:
  - name: set-up
    checks:
      limits: [settings.site lacks UNSET, settings.deploy lacks UNSET]

  - name: folder
    calls:
      - shell: ls -d {{settings.folder}}

  - name: outline
    prompt: *audience
    model: middle
    read_only: true
    tools: [read_file, shell]
    inputs: [request, settings.folder]
    role: |
      You are the outliner of a blog post. List the folder of posts and read the latest two, to
      learn the voice and to repeat neither a post nor its slug. Then give the one thing that the
      reader will know afterwards, and three to six sections that lead there.
      Use only facts from the request and the workspace. Invent no figure, and no experience for
      the author: list what is missing under unknowns.
    output:
      slug: slug
      point: text
      voice: text (how this author writes)
      sections: [text (its heading with the facts and examples that go in it)]
      query: text (a short public web search that would test the main claim)
      unknowns: [text]
    checks:
      - {of: outline.sections, figures: true, limits: outline.sections >= 1}
      - {of: outline.query, leaks: true, max_chars: 200}

  # A slug that is taken would overwrite a post, so it goes back.
  - name: new-slug
    calls:
      - shell: test ! -e {{settings.folder}}/{{outline.slug}}.md
    back: {to: outline, times: 2}

  # Code makes this search, so without a working engine the run stops here and says so.
  - name: search
    calls:
      - web_search: {query: "{{outline.query}}"}

  - name: draft
    prompt: *audience
    model: middle
    inputs: [request, outline]
    role: |
      You are the author of a blog post. Write it from the outline, in the voice that it describes.
      Open with the point, use concrete examples, and stop when the point is made. Invent no fact,
      figure, quotation or experience. Outsiders will read it, so leave out file paths, host names,
      variable names and secrets. The body is Markdown, without the title or front matter.
    output: {title: text, body: text}

  - name: checks
    checks: {of: draft, leaks: true, figures: true, hedging: true}
    back: {to: draft, times: 2}

  - name: facts
    model: strong
    read_only: true
    tools: [web_search, web_fetch]
    inputs: [request, draft, search]
    role: |
      You are the fact checker. List every claim of the draft that could be wrong: names, dates,
      figures, quotations, how things work. One search has been made for you. Search for the other
      claims, and open the source when a snippet does not settle one. Do not rewrite the post.
      - confirmed: a source that you saw says so. Your memory confirms nothing.
      - wrong: a source says otherwise. Give what it says.
      - personal: the author's own experience, as the request tells it.
      - unverified: anything else, a failed search included.
    output:
      claims:
        - claim: text
          verdict: confirmed | wrong | personal | unverified
          basis: text (the address and what it says, or why there is none)
    checks: {limits: facts.claims >= 1}
    back: {when: facts.claims.verdict has wrong, to: draft, times: 2}

  - name: reader
    prompt: *audience
    model: cheap
    inputs: draft
    role: |
      You are a reader from this blog's audience, and know only what such a reader knows. Read the
      post once. Quote each place where you got lost, stopped believing or would have left, and say
      why. Do not rewrite it, and do not invent a complaint.
    output:
      takeaway: text (what you learnt, in one sentence)
      stumbles: [text]

  - name: final
    prompt: *audience
    model: strong
    inputs: [request, outline.point, draft, facts, reader]
    role: |
      You are the final editor. Mend what tripped the reader, until their takeaway would be the
      post's point. Cut an unverified claim, or word it as uncertain. Keep the author's voice. The
      facts have been checked, so add none unless the owner's notes give it. The body is Markdown,
      without the title or front matter.
    output:
      title: text (one line)
      body: text
      phrase: text (12 to 80 characters copied from the first paragraph, only letters and spaces)
    checks:
      - {leaks: true, figures: true, hedging: true}
      - {of: final.title, forbid: '\R'}
      # The live page is known by this phrase, which has nothing that a site generator would restyle.
      - of: final.phrase
        match: '\A[\p{L}\p{M}\p{N} ]{12,80}\Z'
        limits: final.body has {{final.phrase}}

  - name: sign-off
    sign_off: Is this post ready to be translated and published?
    inputs: [final.title, final.body, facts.claims]
    back: {to: final}

  - &translator
    name: translate-1
    prompt: *language-1
    after: sign-off
    model: middle
    inputs: [final.title, final.body]
    role: |
      You are the translator of a blog post. Write as its author would in that language. Add and
      drop nothing. Keep the Markdown, code, links, names and the digits of figures as they are.
    output: {title: text (one line), body: text}
    checks:
      - {leaks: true, figures: true}
      - {of: translate-1.title, forbid: '\R'}

  - <<: *translator
    name: translate-2
    prompt: *language-2
    checks:
      - {leaks: true, figures: true}
      - {of: translate-2.title, forbid: '\R'}

  - name: today
    after: sign-off
    calls:
      - shell: date +%F

  # The calls of one stage share one card. File names and front matter are as Hugo reads them.
  - name: publish
    after: [today, translate-1, translate-2]
    calls:
      - write_file:
          path: "{{settings.folder}}/{{outline.slug}}.md"
          content: |
            ---
            title: >-
              {{final.title}}
            date: {{today.text}}
            ---

            {{final.body}}
      - write_file:
          path: "{{settings.folder}}/{{outline.slug}}.{{settings.code-1}}.md"
          content: |
            ---
            title: >-
              {{translate-1.title}}
            date: {{today.text}}
            ---

            {{translate-1.body}}
      - write_file:
          path: "{{settings.folder}}/{{outline.slug}}.{{settings.code-2}}.md"
          content: |
            ---
            title: >-
              {{translate-2.title}}
            date: {{today.text}}
            ---

            {{translate-2.body}}
      - shell: *deploy

  - name: address
    calls:
      - shell: echo {{settings.site}}/{{outline.slug}}/

  # A host may take a while to serve a new page, so it gets three looks, a minute apart.
  - name: live
    wait_seconds: 60
    calls:
      - web_fetch: {url: "{{address.text}}"}
    checks:
      limits:
        - live.text has {{final.title}}
        - live.text has {{final.phrase}}
    back: {to: live, times: 2}
