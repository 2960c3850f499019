# What the output checks look for. Edits take effect at once; `retinue check` validates them.
# Patterns are regular expressions that ignore case. Either Chinese script finds both.
# A section that you delete goes back to the shipped one. Write `[]` to empty it.

# Plain words that must not reach outsiders, such as [Project Falcon, 王小明].
private: []

# Words that push the work back on the reader.
hedges:
  - '\b(should|ought to) (now |all |just |probably |still )?(work|pass|be ((fine|ok|okay)(?! for)|fixed|working|resolved|good to go)|(fix|solve|resolve) (it|the|this|that)|do the trick)\b'
  - '\b(probably|hopefully|likely|presumably|I (think|believe|assume|hope|guess) (it|this|that)(''s)?) (now |will )?(works?|fixe[sd]|pass(es)?|fine)\b'
  - '\b(please|you (should|may want to|might want to|need to|will need to)|you''ll (need|want) to|(can|could) you) (manually )?(verify|double-check|test (it|this|that)|(check|confirm) (that|whether|if) (it|this|everything)|run the tests)\b'
  - '\b(verify|check|test|try) (it |this |that )?(yourself|on your (end|side))\b|\blet me know (if|whether) (it|this|that) works\b'
  - '(应该|应当|理论上|大概|估计)(就|已经|已|是|都)?(可以(了|正常|运|用|解决)|能(正常|用|运|跑|解决|通过)|没有?问题|会(通过|正常)|修好|好了|正常了)'
  - '(请|麻烦|建议)[你您]?再?(手动|自行|自己)|(请|麻烦)[你您]再?(验证|测试)|请(验证|测试)|请[你您]?(确认|检查)(一下)?是否(正常|可以|生效|成功)'

# Saying what is not known, and why. It excuses a hedge in the same sentence or the next.
admissions:
  - '\b(I|we) (do not|don''t|cannot|can''t|could not|couldn''t|did not|didn''t|have not|haven''t|was unable|am unable)\b.*(\b(because|since|as|without|due to)\b|[:(])'
  - '\b(because|since)\b.*\b(I|we) (do not|don''t|cannot|can''t|could not|couldn''t)\b'
  - '\b(I|we) (have no|lack|do not have|don''t have) (\S+ ){0,3}(access|credentials|permission|device|account|key)'
  - '(不知道|不确定|无法|没办法|不能|未能).*(因为|由于|原因)|(因为|由于).*(不知道|不确定|无法|没办法|不能|未能)'
  - '(没有|缺少).{0,15}(权限|账号|帐号|密钥|金钥|装置|设备|真机|实机)'

# What shows that a claim is none. These see its sentence with the claim itself replaced by §.
unclaimed:
  # Negations
  - '(\b(not|no|none|never|nothing|neither|nor|cannot|unable|without)|n''t)\b((?!\b(and|but|so|now)\b)[^,;:—(]){0,60}§'
  - '§ ?(nothing|no|none)\b|§ ?[:：|] ?(no|not|否)'
  - '(没|未|不|无法|并非)((?!所以|现在)[^，,；;：:但且]){0,12}§|§不了'
  # Plans, conditions and instructions
  - '(\b(will|would|should|could|may|might|must|can|to|sure|ensure|until|get|want|expect|hope|think|assume)|''ll)\b( (see|say|have|check|confirm|verify))?( (that|the|all|every|your|these))* §'
  - '\b(if|whether|unless|until|once|when|where|as soon as|assuming|make(s|) sure|ensures?|(checks?|verif(y|ies)|requires?) that)\b[^,;—]{0,60}§|\b(before|after|will|''ll) (the |all |your )*§'
  - '^(if|once|when|unless|assuming)\b.*§|§[^,;]{0,40}\b(if|unless|only when)\b|\[ \].*§'
  - '^(my |the |acceptance )?(plan|next|to ?do|goal|criteria|criterion|done when|definition of done|remaining)\b[^:]{0,20}:.*§'
  - '(如果|若|一旦|只要|假如|除非).*§|(等|待|直到|确保|是否|能否|会|将|(?<![主重摘])要|让|使(?!用)|应该|希望|必须|才能|请(?!求))((?!所以|现在)[^，,；;]){0,10}§'
  - '§了?(之?后|以后)[^，,。]{0,6}[，,]?我?(再|会|就|才|将|请)|§我?(就|再|便)|§(之?前|的话|与否|才|率|时)|^(计划|计画|下一步|接下来|待办|目标|验收|完成条件)[^:：]{0,6}[:：].*§'
  # Questions
  - '§[^,;，；—]*[?？]$|§[^,;，；]*(吗|了没)'
  # Other people's words and deeds, and the past
  - '\b(says?|said|claims?|claimed|reports?|reported|wrote|according to|told me|means?)\b.*§|§.*(\baccording to\b|, (\w+ ){1,3}(says|said|reports)\b)'
  - '§[^,;]{0,40}\b(by (?!me)|yesterday|last (week|month|year|night)|ago\b|in (19|20)\d\d|before (my|the|this) (change|edit))'
  - '(说(?!明)|表示|声称|宣称|提到|根据|回报|昨天|上周|去年|上个月|原本|修改前).{0,30}§'
  # A partial result, told as one
  - '\b(\d+ (out )?of( the)?|most|some|other|remaining|only) §|(?<!\bfix.*)\b(?!0)\d+ (\w+ ){0,2}fail((?!\b(now|fix\w*)\b).)*§|§.*\b((?!0)\d+|one|two|three) (\w+ ){0,2}fail|§.*\bexcept\b'
  - '(其余|其他|部分|只有).{0,8}§|§.*[1-9一二两三]\d* ?[个项条][^，,]{0,4}失败'

# says: the claim. commands: what is evidence for it, matched at the start of a command.
# witnesses: commands that count only when their output shows success.
# successes, failures: read in the output when the exit status is another command's.
# quiet: success may print nothing. expires: a later edit voids the evidence.
claims:
  tests:
    says:
      - '\b(all )?(the )?(\d+ )?((unit|integration|e2e|new|existing) )?(tests?|specs|test suite|suite|pytest|jest|vitest):? ((is|are|have|has|now|all|still|also|ran and|continues? to) )*(pass(es|ed|ing)?|green|succeed(s|ed)?|(ran|runs?) (successfully|clean(ly)?))\b(?! (a|an|the|in a|through)\b)'
      - '\b(pass(es|ed)|passing) (all|every) (the |of the )?(\d+ )?((unit|integration|e2e|new|existing) )?tests?\b|\bran the (tests|(test )?suite) with(out| no) failures|\bCI:? (is |now )*(green|pass(es|ed|ing))\b|(?<=\b(pytest|tests|jest|vitest|suite)\b.{0,12})\b\d+ passed\b|\btests\b[^.]{0,30}\b(they( all)?|all( \d+)?|everything) pass(es|ed)?\b|\beverything (now |still )?passes\b'
      - '(测试|单测|\bpytest|\btests?)(用例|案例|套件|结果)?[ :：]?(也|都|均|已经?|全部|全数|全|皆|顺利|现在|依然|仍然?|执行|运行)*(通过|跑通|跑过了|过了|绿|成功|(?<![a-z:] ?) ?pass)'
      - '通过了?(所有|全部)的?.{0,6}测试|测试了?[，,] ?(全部|全数|都)通过|测试都?跑[过完]了?[，,] ?没有失败'
    commands:
      - '(pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|node --test)\b'
      - '(npm|pnpm|yarn|bun|deno|cargo|go|dotnet|mvnw?|gradlew?|make|just|rake|mix|swift|flutter|rails|playwright|manage\.py) (\S+ ){0,4}(test|tests|nextest|verify)\b'
      - 'make check\b|(\S*[_-])?tests?([_-]\S*|\.(sh|py|js))( |$)'
    witnesses: ['(make|just|npm|pnpm|yarn|gh (pr checks|run))\b|\S+\.(sh|py)\b']
    successes: ['\b\d+ pass(ed|ing)\b|^(ok|PASS)\b|test result: ok|\b0 failures|\tpass\t|BUILD SUCCESS|tests passed']
    failures: ['\b(?!0)\d+ (failed|failing|failures?|errors?)\b|(?-i:\bFAIL(ED|URE)?\b)|\tfail\t|no tests ran|command not found']
    expires: true
  built:
    says:
      - '\b(the )?(build|compilation):? ((is|was|has|now|also|still) )*(succe(eds|eded|ssful)|pass(es|ed|ing)|green|works|(completed?|finished) (successfully|cleanly|without))\b'
      - '\b(builds|(re)?built|compiles|compiled) (successfully|cleanly|fine|without (any )?(errors|warnings))|\bsuccessfully (built|compiled)\b'
      - '(构建|建置|建构|编译|打包|\bbuild) ?(也|都|已经?|顺利)*(成功|通过|完成)|成功(构建|建置|编译)'
    commands:
      - '(make(?! (test|check|lint|clean|deploy))|ninja|tsc|gcc|g\+\+|cc|clang|javac|rustc|hugo|webpack|xcodebuild|sphinx-build|latexmk|pdflatex|mvnw?|gradlew?)( |$)'
      - '(?!echo|printf|rm|ls|cd|cat|mkdir|grep|rg|git|find|du|cp|mv|tail|head)\S+ (\S+ ){0,3}(--)?(build|compile)\b|\S*build\S*( |$)|(cargo|go) (check|install)\b'
    witnesses: ['(npm|pnpm|yarn|just|make|cargo|go|gh run)\b|\S+\.sh\b']
    successes: ['\bbuilt in\b|\bFinished\b|successfully (built|compiled)|compiled successfully|build (succe|complete)|test result: ok|^ok\b']
    failures: ['(?<!\b0 )(?<!no )\b(errors?|failed|fatal)\b|ERR!|not found']
    quiet: true
    expires: true
  deployed:
    says:
      - '(?<=^|[,;:—✅] ?|\b(and|then) )(successfully )?(re)?deployed\b(?! (sites?|apps?|versions?|code|services?)\b)|\b(I|we)(''ve| have)? ((just|also|now|successfully) )*(re)?deployed\b'
      - '\b((has|have) (now )?been|(is|are) now) (successfully )?(re)?deployed\b|\b(fix|changes?|release|update|version|post) (is|are|was|were) (deployed|(now )?(live|in production))\b|\bdeploy(ment)?:? (is |was )?(succe(eded|ssful)|complete[d]?|done|finished)\b|\bdeployed successfully'
      - '已经?(成功|重新|顺利)*[部布]署(?!了?[一二两三四五六七八九十数多\d])|(?<=(文章|网站|修正|修复|新版本?))已经?上线|[部布]署(也|已经?)*(成功|完成|好了|完毕)|成功[部布]署|已经?[把将][^，,]{1,20}[部布]署'
    commands:
      - '(?!echo|printf|rm|ls|cd|cat|mkdir|grep|rg|git|find|chmod|tail|head|sed|which)(\S+ ){0,3}(?!-)\S*(deploy|publish|release)(?!ment)'
      - '(vercel|rsync|scp|ansible-playbook)\b|(kubectl|terraform) (\S+ ){0,3}(apply|rollout|set image)|helm (install|upgrade)|docker[ -]compose (\S+ ){0,2}up|aws s3 sync|git push (heroku|dokku|\S+ gh-pages)|systemctl (--user )?restart'
    successes: ['\b(deployed|published|successfully rolled out|deploy(ment)? complete)\b']
    failures: ['(?<!\b0 )(?<!no )\b(errors?|failed|fatal|denied|unauthorized)\b|not found']
    quiet: true
  pushed:
    says:
      - '(?<=^|[,;:—✅] ?|\b(and|then) |\b(I|we)(''ve| have)? ((just|also|now|successfully) )*)(force-|successfully )?pushed(?= ?([.,;!(✅]|$)| (it |them |everything )?(to|as|up)\b| (\S+ ){0,2}(branch|commits?|fix|changes?|tag)\b)'
      - '\b(changes?|commits?|branch|fix|everything|code|tag) (is|are|was|were|has been|have been) (now )?pushed\b|\bpush (succeeded|was successful)'
      - '已经?(成功)?(推送|推到|推上| ?push)(?!通知|消息|讯息|给)|(推送|\bpush) ?(成功|完成)|(?<=已.{0,20}并)(推送| ?push)|已经?[把将][^，,]{1,20}(推送[到至]|推[到至上] ?(远[端程]|[a-z]))'
    commands: ['(git|docker|podman|jj git) (-\S+ (\S+ )?)*push\b|gh pr create|\S*push_files']
    witnesses: ['git status']
    successes: ['^ .* \S+ -> \S+|Everything up-to-date|is up to date with|digest: sha256']
    failures: ['rejected\]|^(fatal|error):|denied|is ahead of']
    quiet: true
  committed:
    says:
      - '(?<=^|[,;:—✅] ?|\b(and|then) |\b(I|we)(''ve| have)? ((just|also|now|successfully) )*)committed(?= ?([.,;!(✅]|$)| (it|them|everything|as|and|locally|on|with)\b| to (main|master|git|the \S* ?(branch|repo))| (\S+ ){0,2}(fix|changes?|files?|work)\b)'
      - '\b(changes?|fix|everything|code|files?|work) ((is|are|was|were|has been|have been) )?(now |all )?committed\b(?! to (?!main|master|the))'
      - '已经? ?commit|\bcommit ?(成功|完成|好了)|(?<=(代码|程式码|修改|变更|改动|修正).{0,3})已经?提交|已经?提交(?=并推|到.{0,12}(分支|仓库|main|master)|了?(代码|程式码|修改|变更|改动))'
    commands: ['git (-\S+ (\S+ )?)*(commit|merge|cherry-pick|revert)\b|jj (commit|describe)|\S*(git_commit|push_files|create_or_update_file)']
    witnesses: ['git status']
    successes: ['^\[.+ [0-9a-f]{7,}\]|working tree clean']
    failures: ['nothing added to commit|no changes added|Please tell me who you are|hook failed|\.\.\.Failed$|not a git repo']
    quiet: true

# Files whose edits void no evidence.
prose:
  - '\.(md|txt|rst|log)$|(^|/)(LICENSE|CHANGELOG|README|\.gitignore)$'
