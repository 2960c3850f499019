# /run blog what the post should say
#
# The first run asks for the folder and a few of your posts, and saves what it learns below.
description: Write, check and publish a blog post; sets itself up

project: # the persona that runs it; left empty, whoever you asked
settings:
  # The blog's own folder, where `deploy` runs. "." is the persona's workspace.
  root: &root "."
  # The folder of posts, within it. Empty it to be asked again.
  folder: ""
  # How you write.
  voice: ""
  # Who reads the blog.
  audience: &audience The blog is for curious people who are new to the subject.
  # The command that deploys, such as hugo && ./upload.sh. Without one, the post is only saved.
  deploy: &deploy ""
  # The address that posts are under, with no closing slash, such as https://example.com/posts
  # List its domain under `domains` in whitelist.yaml, or each look at the live page needs a card.
  site: ""
  # Up to two translations, such as "Translate into Japanese.", with the file name's code, ja.
  language-1: &language-1 ""
  code-1: ""
  language-2: &language-2 ""
  code-2: ""

workspace: *root
result: [final.title, saved, address]

stages:
  - name: where
    title: folder of posts
    when: length(settings.folder) == 0
    ask: Which folder holds your blog's posts? For example, content/posts or ~/blog/content/posts.

  - name: place
    title: location
    when: &setting-up not skipped(where)
    model: cheap
    inputs: where
    role: |
      You are setting up a blog. The owner was asked which folder holds its posts. Take the path
      from the answer, exactly as it is spelt. If the answer names none, it is content/posts.
      - For a path that starts with neither / nor ~, root is "." and folder is the path.
      - Otherwise root is the blog's own folder, and folder is the rest: ~/code/blog/content/posts
        gives ~/code/blog and content/posts. The root is never a home directory, so ~/posts gives
        ~/posts and ".".
    output: {root: text, folder: text}
    checks: {of: place.root, forbid: '\A(~|/|/root|/(home|Users)(/[^/]+)?)/?\Z'}

  # To start a new folder of posts, the owner accepts this as it is.
  - name: found
    title: folder check
    when: *setting-up
    checks:
      - {folder: "{{place.root}}", hard: true}
      - {folder: "{{place.root}}/{{place.folder}}"}
    back: {to: place, times: 0}

  - name: samples
    title: sample posts
    after: where
    when: *setting-up
    ask: >-
      Send two or three of your posts in one reply, pasted or attached, so that new ones sound like
      you. If they are in that folder already, go on without.

  - name: style
    title: voice
    when: *setting-up
    model: middle
    inputs: samples
    input_chars: 200000
    role: |
      You are studying a blog's author. From these posts, describe how they write, so that someone
      else could pass for them: language, person, tone, length of sentences and posts, openings,
      endings and habits. Use at most 120 words, and none of the posts' facts. If there are no
      posts here, reply only: As in the posts in the folder.
    checks: {max_chars: 1500}

  - name: set-up
    title: save settings
    after: [found, style]
    when: *setting-up
    save: {root: "{{place.root}}", folder: "{{place.folder}}", voice: "{{style}}"}
    back: {to: [place, style], times: 0}

  - name: outline
    prompt: *audience
    model: middle
    read_only: true
    tools: [read_file, shell]
    inputs: [request, settings.folder, settings.voice]
    role: |
      You are the outliner of a blog post. List the folder of posts and read the latest two, to
      learn the voice and to repeat neither a post nor its slug. Keep to the voice that you are
      given, too. Then give the one thing that the reader will know afterwards, and three to six
      sections that lead there.
      Use only facts from the request and the workspace. Invent no figure, and no experience for
      the author: list what is missing under unknowns.
    output:
      slug: slug
      point: text
      voice: text (how this author writes, and in which language)
      sections: [text (its heading with the facts and examples that go in it)]
      query: text (a short public web search that would test the main claim)
      unknowns: [text]
    checks:
      - {of: outline.sections, figures: true, limits: outline.sections >= 1}
      - {of: outline.query, leaks: true, max_chars: 200}

  # A slug that is taken would overwrite a post, so it goes back.
  - name: new-slug
    title: file name check
    calls:
      - shell: test ! -e {{settings.folder}}/{{outline.slug}}.md
    back: {to: outline, times: 2}

  # Without a search engine (web.search in config.yaml), the sign-off lists claims as unverified.
  - name: search
    optional: true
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
    title: fact check
    model: strong
    read_only: true
    tools: [web_search, web_fetch]
    inputs: [request, draft, search]
    role: |
      You are the fact checker. List every claim of the draft that could be wrong: names, dates,
      figures, quotations, how things work. If there is a search engine, one search has been made
      for you. Search for the other claims, and open the source when a snippet does not settle one.
      Do not rewrite the post.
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
    title: final edit
    prompt: *audience
    model: strong
    inputs: [request, outline.point, draft, facts, reader]
    role: |
      You are the final editor. Mend what tripped the reader, until their takeaway would be the
      post's point. Cut an unverified claim, or word it as uncertain, unless the request states it
      or nothing could be searched. Keep the author's voice. The facts have been checked, so add
      none unless the owner's notes give it. The body is Markdown, without the title or front matter.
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
    sign_off: Is this post ready to be published?
    inputs: [final.title, final.body, facts.claims]
    back: {to: final}

  - &translator
    name: translate-1
    title: first translation
    when: length(settings.language-1) > 0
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
    title: second translation
    when: length(settings.language-2) > 0
    prompt: *language-2
    checks:
      - {leaks: true, figures: true}
      - {of: translate-2.title, forbid: '\R'}

  - name: today
    title: date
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
      - when: not skipped(translate-1)
        write_file:
          path: "{{settings.folder}}/{{outline.slug}}.{{settings.code-1}}.md"
          content: |
            ---
            title: >-
              {{translate-1.title}}
            date: {{today.text}}
            ---

            {{translate-1.body}}
      - when: not skipped(translate-2)
        write_file:
          path: "{{settings.folder}}/{{outline.slug}}.{{settings.code-2}}.md"
          content: |
            ---
            title: >-
              {{translate-2.title}}
            date: {{today.text}}
            ---

            {{translate-2.body}}
      - when: length(settings.deploy) > 0
        shell: *deploy

  - name: saved
    title: saved as
    calls:
      - shell: echo {{settings.folder}}/{{outline.slug}}.md

  - name: address
    when: length(settings.deploy) > 0 and length(settings.site) > 0
    calls:
      - shell: echo {{settings.site}}/{{outline.slug}}/

  # A host may take a while to serve a new page, so it gets three looks, a minute apart.
  - name: live
    title: live page
    when: not skipped(address)
    wait_seconds: 60
    calls:
      - web_fetch: {url: "{{address.text}}"}
    checks:
      limits:
        - live.text has {{final.title}}
        - live.text has {{final.phrase}}
    back: {to: live, times: 2}
