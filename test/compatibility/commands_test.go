package compatibility

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// flagLine captures a flag's names and type, and its default, from a command's help.
var flagLine = regexp.MustCompile(`(?m)^ +((?:-\w, )?--[\w-]+(?: \w+)?)  .*?( \(default [^()]*\))?$`)

func TestFlagsKeepTheirNamesTypesAndDefaults(t *testing.T) {
	released := map[string][]string{}
	for line := range strings.Lines(string(read(t, "flags.txt"))) {
		command, flag, _ := strings.Cut(strings.TrimSpace(line), ": ")
		released[command] = append(released[command], flag)
	}
	for command, flags := range released {
		var current []string
		for _, match := range flagLine.FindAllStringSubmatch(string(mustRun(t, command+" --help")), -1) {
			current = append(current, match[1]+match[2])
		}
		for _, flag := range flags {
			if !slices.Contains(current, flag) {
				t.Errorf("wfmend %s no longer has %s", command, flag)
			}
		}
	}
}

// The input has no pods, so the released verdicts take the upgrade step in CHANGELOG.md.
func TestJSONOutput(t *testing.T) {
	for file, line := range map[string]string{
		"scan.json":    "scan --accept-likely -f testdata/original.jsonl -f testdata/offloaded.jsonl",
		"explain.json": "explain daemon-sigterm --accept-likely -f testdata/original.jsonl",
		"repair.json":  "repair --dry-run --accept-likely -f testdata/original.jsonl",
		"undo.json":    "undo --dry-run -f testdata/repaired.jsonl",
	} {
		t.Run(file, func(t *testing.T) {
			want, got := decode[any](t, read(t, file)), decode[any](t, mustRun(t, line+" -o json"))
			for _, difference := range missing("", withoutWording(want), withoutWording(got)) {
				t.Error(difference)
			}
		})
	}
}

// withoutWording blanks the sentences for people, which may be reworded. They must still be there.
func withoutWording(value any) any {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			withoutWording(item)
		}
	case map[string]any:
		if sentences, _ := value["evidence"].([]any); len(sentences) > 0 {
			_, value["evidence"] = sentences[0].(string)
		}
		if _, isText := value["error"].(string); isText {
			value["error"] = true
		}
		for _, field := range value {
			withoutWording(field)
		}
	}
	return value
}

func TestExitCodes(t *testing.T) {
	for line, want := range map[string]int{
		"scan -f testdata/original.jsonl":                            0,
		"scan -f testdata/original.jsonl --exit-code":                2,
		"scan -f testdata/repaired.jsonl --exit-code daemon-sigterm": 0,
		"scan -f testdata/offloaded.jsonl":                           1,
		"scan -f testdata/original.jsonl absent":                     1,
		"scan --absent":                                              1,
	} {
		if _, code := wfmend(t, line); code != want {
			t.Errorf("wfmend %s exits with %d, want %d", line, code, want)
		}
	}
}
