package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
)

const progressPeriod = 200 * time.Millisecond

// Terminal is the only way out for text, so that none from a Workflow can act as an escape sequence.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer

	writeErr      error
	progressAt    time.Time
	progressShown bool
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// unsafe covers control characters, and those that reorder or break a line.
func unsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Plain spells out whatever a terminal would act on.
func Plain(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if unsafe(r) {
			plain.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

func (t *Terminal) write(text string) {
	t.endProgress()
	if _, err := io.WriteString(t.Out, text); err != nil {
		t.writeErr = err
	}
}

// Failed returns an error of writing the output, such as a full disk.
func (t *Terminal) Failed() error { return t.writeErr }

// Say prints one line of output.
func (t *Terminal) Say(format string, args ...any) {
	t.write(Plain(fmt.Sprintf(format, args...)) + "\n")
}

// Note prints one line beside the output.
func (t *Terminal) Note(format string, args ...any) {
	t.endProgress()
	_, _ = fmt.Fprintln(t.Err, Plain(fmt.Sprintf(format, args...)))
}

// Warn prints a warning.
func (t *Terminal) Warn(format string, args ...any) { t.Note("warning: "+format, args...) }

// progress rewrites one line on a terminal. Elsewhere it prints a line now and then, for a job's log.
func (t *Terminal) progress(format string, args ...any) {
	period, interactive := progressPeriod, isTerminal(t.Err)
	if !interactive {
		period = time.Minute
	}
	if t.progressAt.IsZero() {
		t.progressAt = time.Now()
	}
	if time.Since(t.progressAt) < period {
		return
	}
	t.progressAt = time.Now()
	if !interactive {
		t.Note(format, args...)
		return
	}
	t.progressShown = true
	_, _ = fmt.Fprintf(t.Err, "\r\x1b[K"+format, args...)
}

func (t *Terminal) endProgress() {
	if t.progressShown {
		t.progressShown = false
		_, _ = io.WriteString(t.Err, "\r\x1b[K")
	}
}

var errDeclined = errors.New("nothing was written; answer y, or pass --yes")

func (t *Terminal) confirm(ctx context.Context, question string) error {
	_, _ = fmt.Fprintf(t.Err, "%s [y/N] ", question)
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(t.In).ReadString('\n') // No answer is a no.
		answers <- answer
	}()
	select {
	case <-ctx.Done():
		t.Note("")
		return ctx.Err()
	case answer := <-answers:
		if !isTerminal(t.In) || !strings.HasSuffix(answer, "\n") {
			t.Note("") // No echo has ended the prompt's line.
		}
		if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
			return errDeclined
		}
		return nil
	}
}

// aside is a terminal whose output goes beside this one's, to standard error.
func (t *Terminal) aside() *Terminal { return &Terminal{Out: t.Err, Err: t.Err} }

// colour is an ANSI code.
type colour string

const (
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

// paint takes text that is plain already.
func (t *Terminal) paint(c colour, text string) string {
	if c == "" || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || !isTerminal(t.Out) {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}
