package cli

import (
	"cmp"
	"strings"
	"text/tabwriter"
)

// rowsPerBlock is how many rows of a table are aligned together, and so held in memory.
const rowsPerBlock = 1000

// table prints rows in columns, under a header if there are any.
type table struct {
	terminal *Terminal
	// header is nil once it has been printed. It is cut to the length of the rows.
	header []string
	block  [][]string
}

func (t *table) add(cells ...string) {
	t.block = append(t.block, cells)
	if len(t.block) == rowsPerBlock {
		t.flush()
	}
}

func (t *table) flush() {
	if len(t.block) == 0 {
		return
	}
	if t.header != nil {
		t.block = append([][]string{t.header[:len(t.block[0])]}, t.block...)
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, cells := range t.block {
		for i, cell := range cells {
			cells[i] = cmp.Or(Plain(cell), "-")
		}
		_, _ = columns.Write([]byte(strings.Join(cells, "\t") + "\n")) // A Builder never fails.
	}
	_ = columns.Flush()
	t.terminal.write(text.String())
	t.header, t.block = nil, nil
}
