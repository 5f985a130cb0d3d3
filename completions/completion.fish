# Completion of sessions(1) for fish. The program itself works out what fits.

function __sessions_complete
    set -l words (commandline -opc)
    set -l token (commandline -ct)
    set -l typed (string unescape -- "$token")
    set -l answer (command sessions __complete -- $words[2..-1] "$typed" 2>/dev/null)
    set -l head (string split \t -- "$answer[1]")
    switch $head[1]
        case words
            string join \n -- "$head[2]"$answer[2..-1]
        case files
            complete -C "__sessions_no_such_command $token"
        case folders
            complete -C "__sessions_no_such_command $token" | string match -- '*/'
        case program
            set -e words[1..(contains -i -- -- $words)]
            complete -C (string join ' ' -- (string escape -- $words) "$token")
    end
end

complete -c sessions -e
complete -c sessions -f -a '(__sessions_complete)'
