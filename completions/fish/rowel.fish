# fish completion for Rowel's commands.
# The command works out the matches: see commands/completion/shells.py.

function __rowel_complete
    set -l words (commandline -opc | string match -rv '^\w+=')
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    command -q $program; or return

    set -lx ROWEL_COMPLETE fish
    set -lx ROWEL_COMPLETE_LEFT (commandline -pc | string collect)
    set -l length (string length -- "$ROWEL_COMPLETE_LEFT")
    set -lx ROWEL_COMPLETE_RIGHT (commandline -p | string join ' ' | string sub -s (math $length + 1))
    set -l answer (command $program --version 2>/dev/null </dev/null)

    set -l token (commandline -ct)
    switch "$answer[1]"
        case words parts
            string join \n -- $answer[2]$answer[3..]
        case file
            # What fish offers for a command that it does not know: files, also after an =.
            complete -C "__rowel_unknown $token"
        case directory
            complete -C "__rowel_unknown $token" | string match -r '.*/$'
        case command
            complete -C "$token"
    end
end

# fish loads a file by the name of its command, so this one is installed under each name.
complete -c (string replace -r '.*/(.*)\.fish$' '$1' -- /(status filename)) -f -a '(__rowel_complete)'
