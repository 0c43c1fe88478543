# Sourced by the set-up scripts.

# need PACKAGE COMMAND...: install the apt package, unless the command shows that it is not needed.
need() {
    local package=$1 as_root=()
    shift
    "$@" >/dev/null 2>&1 && return
    if ! command -v apt-get >/dev/null; then
        echo "Install your system's equivalent of the Debian package $package, then try again." >&2
        exit 1
    fi
    echo "Installing $package with apt."
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    (
        flock 8 # two set-ups may run at once, but two apts may not
        "${as_root[@]}" apt-get update
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$package"
    ) 8<"${BASH_SOURCE[0]}"
}

# python_package PYTHON SUFFIX: the apt package for that interpreter, such as python3.12-venv.
python_package() {
    "$1" -c "import sys; print('python%d.%d-$2' % sys.version_info[:2])"
}

has_python_headers() {
    test -f "$("$1" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
}
