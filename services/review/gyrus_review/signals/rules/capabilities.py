"""What code can do to the world outside it, and how each is spelled in the common languages and shells."""

import re
from typing import NamedTuple

from gyrus_review.signals.matches import FAINT, FAIR, NOTE, WEAK, Rule, any_of, words


class Capability(NamedTuple):
    rule: Rule
    pattern: re.Pattern[str]


_BARE = r"(?<![.>:$-])(?<!def )(?<!func )(?<!function )(?<!fn )"  # no method of something else, and no definition
_SECRET_NAME = r"[A-Z_]{0,30}(?:TOKEN|SECRET|PASSWORD|PASSWD|(?:API|ACCESS|PRIVATE|SIGNING)_?KEY|CREDENTIAL|MNEMONIC)"

NETWORK = Capability(
    Rule("network", WEAK, "New code uses the network (`{}`)."),
    any_of(
        words(
            r"urlopen\b|urlretrieve\b|urllib\.request\b|(?:requests|httpx|axios)\.(?:get|post|put|patch|request)\b",
            r"socket\.(?:socket|create_connection|gethostbyname)\b|HTTPS?Connection\b|smtplib\b|ftplib\b",
            r"aiohttp\.ClientSession|https?\.(?:get|request|Get|Post|PostForm|NewRequest\w*+)\(",
            rf"{_BARE}(?:fetch|axios)\((?!\))|(?:window|globalThis)\.fetch\(|XMLHttpRequest\b|sendBeacon\b",
            r"new WebSocket\(|net\.(?:connect|createConnection|Socket|Dial\w*+|Listen|Lookup\w++)\(",
            r"dns\.(?:lookup|resolve\w*+)\(|require\(['\"](?:node:)?(?:https?|net|dgram|dns)['\"]\)",
            r"Net::(?:HTTP|FTP)\b|open-uri\b|URI\.open\b|(?:TCP|UDP)Socket\b|HTTParty\b|Faraday\.|RestClient\b",
            r"curl_(?:init|exec|easy_perform)\b|fsockopen\b|(?:file_get_contents|fopen)\(['\"]https?:",
            r"reqwest::|ureq::|TcpStream::connect|UdpSocket::|socket\((?:AF|PF)_INET|getaddrinfo\(|gethostbyname\(",
            r"HttpURLConnection\b|open(?:Connection|Stream)\(|new (?:Socket|TcpClient|WebClient|HttpClient)\(",
            r"HttpClient\.new|OkHttpClient\b|URLSession\b|URLDownloadToFile|Download(?:String|File|Data)\w*+\(",
            r"Invoke-(?:WebRequest|RestMethod)\b|(?:curl|wget|ncat|socat|scp|nslookup)(?:\.exe)? (?=[-\"'$]|https?:)",
            r"file\(DOWNLOAD\b|LWP::",
        ),
        r"/dev/(?:tcp|udp)/",
    ),
)
PROCESS = Capability(
    Rule("process", WEAK, "New code starts another program (`{}`)."),
    any_of(
        words(
            r"subprocess\.(?:run|call|check_\w++|Popen|get\w*output)\b",
            r"os\.(?:system|popen|exec\w++|spawn\w++|startfile)\b",
            r"pty\.spawn\b|child_process\b|(?:exec|execFile|spawn)Sync\(|Deno\.(?:run|Command)\b|Bun\.spawn",
            rf"{_BARE}(?:system|[pP]open|spawn|execFile|exec[lv]p?e?|posix_spawnp?|shell_exec|passthru|proc_open)\(",
            r"exec\.Command(?:Context)?\(|os\.StartProcess\b|syscall\.(?:Fork)?Exec\b|Command::new\(",
            r"getRuntime\(\)\.exec\b|ProcessBuilder\b|Process\.(?:Start|spawn)\b|ProcessStartInfo\b|NSTask\b",
            r"IO\.popen\b|Open3\.|Kernel\.(?:system|exec)\b|(?:CreateProcess|ShellExecute|WinExec)\w{0,3}\(",
            r"Start-Process\b|os\.execute\(|exec-maven-plugin|commandLine[ (]",
        ),
        r"%x[({\[]|<Exec Command",
    ),
)
EVALUATION = Capability(
    Rule("evaluation", WEAK, "New code runs text or data as code (`{}`)."),
    any_of(
        words(
            rf"{_BARE}(?:eval|exec|execfile|Function)\((?!\))",
            r"(?:window|global|globalThis|builtins|Kernel)\.(?:eval|exec)\b",
            rf"{_BARE}eval (?=[\"'$`])|vm\.(?:runIn\w++|Script|compileFunction)\b|_compile\((?<=\._compile\()",
            r"(?:marshal|pickle|dill)\.loads\(|Marshal\.load\b|(?:instance|class|module)_eval\b|create_function\(",
            r"zend_eval_string|PyRun_\w*String|luaL_dostring|loadstring\(|Invoke-Expression\b|(?:iex|IEX) ?\(",
            r"defineClass\(|URLClassLoader\b|ScriptEngineManager\b|GroovyShell\b|Assembly\.Load\(",
            r"InitialContext\(\)\.lookup",
            r"PROT_EXEC\b|PAGE_EXECUTE_READWRITE\b|memfd_create\(|unserialize\(",
        ),
        r"\| ?(?:sudo (?:-\w++ )?)?(?:/(?:usr/)?bin/)?(?:(?:ba|z|da)?sh|python3?|perl|iex)(?= -|$| ?[\"'`;)&>])",
        r"\(0, ?eval\)|\.constructor\(['\"`]",
    ),
)
DECODING = Capability(
    Rule("decoding", FAINT, "New code decodes or decrypts data (`{}`)."),
    any_of(
        words(
            r"(?:urlsafe_)?[ab](?:16|32|64|85)decode\b|unhexlify\b|fromhex\(|codecs\.decode\(",
            r"(?:zlib|lzma|bz2)\.decompress\(",
            r"atob\(|from\([^\n]{1,120}?, ?['\"](?:base64|hex)['\"]\)|fromCharCode\b|createDecipher\w*+|Fernet\(",
            r"base64_decode\(|gz(?:inflate|uncompress|decode)\(|str_rot13\(|hex2bin\(|(?:urlsafe_|strict_)?decode64\b",
            r"Zlib::Inflate|(?:Encoding|hex)\.DecodeString\(|(?:base64|hex)::decode|STANDARD\.decode\(|getDecoder\(\)",
            r"FromBase64String\b|base64Encoded:|base(?:64|32) (?:-[dD]\b|--decode)|xxd -r",
            r"openssl (?:enc|aes)[^\n]{0,60} -d",
            r"(?:xz|gzip|bzip2|zstd) -c?d|uudecode\b",
        )
    ),
)
CREDENTIALS = Capability(
    Rule("credentials", FAIR, "New code reaches for stored credentials or the whole environment (`{}`)."),
    any_of(
        r"\.(?:ssh[/\\'\"]|aws[/\\'\"]|kube/config|docker/config\.json|gnupg\b|git-credentials|bash_history"
        r"|config/gcloud)",
        r"[/\\'\"]\.(?:npmrc|pypirc|netrc|gem/credentials|cargo/credentials|electrum|bitcoin|ethereum)\b",
        r"/etc/(?:shadow|passwd)\b|/proc/[^/\n]{1,20}/(?:environ|mem)\b|/serviceaccount/token|169\.254\.169\.254",
        words(
            r"id_(?:rsa|ed25519|ecdsa)\b|wallet\.dat|Login Data\b|Local Storage.{1,4}leveldb|logins\.json|key4\.db",
            r"find-generic-password|CryptUnprotectData|metadata\.google\.internal|gh auth token|browser_cookie3",
            r"(?:stringify|entries|dumps|str|urlencode|dict|json_encode)\((?:process\.env|os\.environ|\$_ENV)\)",
            r"(?:data|json|params|body)[=:] ?(?:process\.env|os\.environ)(?![.\[\w])|ENV\.(?:to_\w++|inspect)",
            r"(?:printenv|env)(?: ?\|(?!\|)| >)",
        ),
        r"\$\((?:print)?env\)",
    ),
)
SECRETS = Capability(
    Rule("secret-read", FAINT, "New code reads the environment or a secret (`{}`)."),
    any_of(
        words(
            rf"(?:env|environ|ENV|[gG]etenv|env::var|GetEnvironmentVariable)(?:\.get"
            rf"|\.fetch)?[.\[(]['\"]?{_SECRET_NAME}",
            r"os\.Environ\(\)|env::vars\(\)|System\.getenv\(\)|GetEnvironmentVariables\(|environ\.(?:items|copy)\(",
            r"document\.cookie\b|(?:private_?[kK]ey|secret_?[kK]ey|mnemonic|seed_?[pP]hrase)\b",
        ),
        rf"\$\{{?{_SECRET_NAME}|\$\{{\{{ ?secrets\.\w++",
    ),
)
DESTRUCTION = Capability(
    Rule("deletion", FAINT, "New code deletes or overwrites files in bulk (`{}`)."),
    any_of(
        words(
            r"rm -(?:rf|fr|r)\b|rmtree\(|rimraf\b|(?:rm|rmdir|unlink)Sync\(|os\.RemoveAll\(|remove_dir_all\(|rm_rf\b",
            r"Directory\.Delete\(|deleteRecursively\(|deleteDirectory\(|Remove-Item\b|(?:rd|rmdir|del) /[sSqQfF]\b",
            r"shred -",
        )
    ),
)
PERSISTENCE = Capability(
    Rule("persistence", FAIR, "New code touches what starts programs or admits users on a machine (`{}`)."),
    any_of(
        words(r"authorized_keys\b|crontab -|schtasks\b|Launch(?:Agents|Daemons)\b|CurrentVersion\\{1,2}Run"),
        r"/etc/(?:cron|sudoers|rc\.local|ld\.so\.preload)|[/'\"]\.(?:bashrc|zshrc|bash_profile)\b|\.git/hooks/",
    ),
)
# The rest are nothing by themselves, and only count in combinations.
IDENTITY = Capability(
    Rule("identity", NOTE, ""),
    any_of(
        words(
            r"os\.(?:hostname|userInfo|networkInterfaces|getlogin|Hostname)\(|gethostname\b|getuser\(|whoami\b",
            r"platform\.(?:node|uname)\(|user\.Current\(|Environment\.(?:MachineName|UserName|UserDomainName)\b",
            r"getLocalHost\(|php_uname\(|country_?(?:[cC]ode|[nN]ame)\b|geo(?:ip|location)\b|navigator\.language",
            r"resolvedOptions\(\)\.timeZone|getdefaultlocale\(",
        ),
        r"\$\((?:hostname|uname -a|id)\)",
    ),
)
REQUEST = Capability(
    Rule("request", NOTE, ""),
    any_of(
        r"\$_(?:GET|POST|REQUEST|COOKIE|SERVER\[['\"]HTTP_)",
        words(
            r"HTTP_[A-Z_]{0,20}(?:COOKIE|AGENT)|HTTP_X_",
            r"req(?:uest)?\.(?:query|body|headers|cookies|params|args|form|GET|POST)\b",
            r"get(?:Parameter|Header)\(|FormValue\(|URL\.Query\(|Header\.Get\(|(?:params|cookies)\[:|recv\(",
        ),
    ),
)
MAKES_RUNNABLE = Capability(
    Rule("makes-runnable", NOTE, ""),
    any_of(
        words(
            r"chmod (?:[ua]?\+x|0?7\d\d)|[cC]hmod(?:Sync)?\([^\n]{0,80}?(?:7[057][057]|S_I(?:EXEC|XUSR))|from_mode\(0o7"
        )
    ),
)
WRITING = Capability(
    Rule("writing", NOTE, ""),
    any_of(
        words(r"[wW]rite(?:File|FileSync|AllText|AllBytes|_text|_bytes)\(|file_put_contents\(|fs::write\(|File\.write")
    ),
)
DATE = Capability(
    Rule("date", NOTE, ""),
    any_of(
        words(
            r"(?:now|today|Now|time|Date)\(\) ?(?:[<>]=?|\.After\() ?(?:\d{10}"
            r"|(?:new )?[\w.]{0,20}[dD]ate(?:time)?\(['\"]?20\d\d)"
        ),
        r"[<>]=? ?new Date\(['\"]?20\d\d|\.get(?:Month|Date|FullYear)\(\) ?[=>]=",
    ),
)

STANDALONE = (NETWORK, PROCESS, EVALUATION, DECODING, CREDENTIALS, SECRETS, DESTRUCTION, PERSISTENCE)
ONLY_IN_COMBINATION = (IDENTITY, REQUEST, MAKES_RUNNABLE, WRITING, DATE)
