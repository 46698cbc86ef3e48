// Package version tells which release this binary is.
package version

import (
	"runtime/debug"
	"strings"
)

// stamped is set by the Makefile and the Dockerfile, with -ldflags -X.
var stamped string

// String prefers the stamp, then what `go install` recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "v" + source + "-dev"
}

// source is the release that this source leads to, for builds that record no version control data.
const source = "0.1.0"
