# For fish: `sessions [-C DIR] cd NAME` changes this shell's folder.

function sessions --description 'Sandboxed working trees for coding agents'
    set -l folders
    while set -q argv[3]; and test "$argv[1]" = -C
        set -a folders $argv[1..2]
        set -e argv[1..2]
    end
    if test (count $argv) = 2; and test "$argv[1]" = cd; and not string match -q -- '-*' $argv[2]
        set -l lines (command sessions $folders path $argv[2]); or return
        cd (string join \n -- $lines | string collect)
    else
        command sessions $folders $argv
    end
end
