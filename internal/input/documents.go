package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const byteOrderMark = "\ufeff"

// document is the text between two "---" lines.
type document struct {
	file string
	line int
	text []byte
}

var separator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)

// documents also drops the marks of files that were joined, and the carriage returns.
func documents(file string, content []byte) []document {
	docs := []document{{file: file, line: 1}}
	// Lines only shrink, so the documents can be packed into the content's own memory.
	packed, start, number := content[:0], 0, 0
	for line := range bytes.Lines(content) {
		number++
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		if separator.Match(line[:min(len(line), 4)]) {
			docs, start, line = append(docs, document{file: file, line: number}), len(packed), line[3:]
		} else if bytes.HasPrefix(line, []byte("```")) {
			// A Markdown fence comes along when a Workflow is copied from a bug report.
			docs, start, line = append(docs, document{file: file, line: number + 1}), len(packed), nil
		}
		if text, crlf := bytes.CutSuffix(line, []byte("\r\n")); crlf {
			packed = append(append(packed, text...), '\n')
		} else {
			packed = append(packed, line...)
		}
		docs[len(docs)-1].text = packed[start:]
	}
	return docs
}

// jsonStart tells JSON from YAML's flow style, whose keys have no quotes.
var jsonStart = regexp.MustCompile(`^(\s*(#|//).*\n)*\s*[\[{][\[{\s]*(["\]}/]|$)`)

// maxPreambleBytes keeps the search for that start from reading a whole document.
const maxPreambleBytes = 1 << 20

// collectInto adds the document's objects.
func (d document) collectInto(objects *Objects) error {
	if jsonStart.Match(d.text[:min(len(d.text), maxPreambleBytes)]) {
		return d.jsonValues(objects.collect)
	}
	origin := d.place(0)
	if len(d.text) > MaxYAMLDocumentBytes {
		return fmt.Errorf("%w; save it as JSON", tooLarge(origin, "the YAML document", MaxYAMLDocumentBytes))
	}
	items, err := yamlListItems(d.text)
	for i, item := range items {
		if err := objects.collectAt(item, itemOrigin(origin, i), 1); err != nil {
			return err
		}
	}
	if err == nil {
		return nil
	}
	// Items may share an anchor, so the document is parsed whole. That also places any error.
	raw, wholeErr := yamlToJSON(d.text)
	if errors.Is(wholeErr, errYAMLTooLarge) {
		return fmt.Errorf("%s: %w", origin, tooLargeToParseWhole(wholeErr, err))
	}
	if wholeErr != nil {
		return d.yamlError(wholeErr)
	}
	return objects.collect(raw, origin)
}

// tooLargeToParseWhole names the item at fault, if the document is a List.
func tooLargeToParseWhole(wholeErr, listErr error) error {
	if errors.Is(listErr, errNoList) {
		return wholeErr
	}
	return listErr
}

func (d document) place(lines int) string { return d.file + ":" + strconv.Itoa(d.line+lines) }

var yamlLine = regexp.MustCompile(`line (\d+): (.*)`)

func (d document) yamlError(err error) error {
	if bytes.IndexByte(d.text, 0) >= 0 || !utf8.Valid(d.text) {
		return fmt.Errorf("%s: this is not UTF-8 text; save it as UTF-8", d.place(0))
	}
	match := yamlLine.FindStringSubmatch(err.Error())
	if match == nil {
		return fmt.Errorf("%s: not valid YAML: %s", d.place(0), strings.TrimPrefix(err.Error(), "yaml: "))
	}
	line, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
	return fmt.Errorf("%s: not valid YAML: %s", d.place(line-1), match[2])
}

func (d document) jsonValues(visit func(raw []byte, origin string) error) error {
	blankComments(d.text)
	decoder := jsontext.NewDecoder(bytes.NewBuffer(d.text))
	for lines, counted := 0, 0; ; {
		value, err := decoder.ReadValue()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is an error.
			return nil
		}
		if err != nil {
			return d.jsonError(err)
		}
		end := int(decoder.InputOffset())
		start := end - len(value)
		lines, counted = lines+bytes.Count(d.text[counted:start], []byte("\n")), start
		if err := visit(d.text[start:end], d.place(lines)); err != nil {
			return err
		}
	}
}

// blankComments is safe because no JSON string spans lines.
func blankComments(text []byte) {
	for line := range bytes.Lines(text) {
		if comment := bytes.TrimSpace(line); bytes.HasPrefix(comment, []byte("#")) || bytes.HasPrefix(comment, []byte("//")) {
			copy(comment, bytes.Repeat([]byte(" "), len(comment)))
		}
	}
}

func (d document) jsonError(err error) error {
	var syntax *jsontext.SyntacticError
	if !errors.As(err, &syntax) {
		return fmt.Errorf("%s: %w", d.place(0), err)
	}
	before := d.text[:min(int(syntax.ByteOffset), len(d.text))]
	place := fmt.Sprintf("%s:%d", d.place(bytes.Count(before, []byte("\n"))), len(before)-bytes.LastIndexByte(before, '\n'))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the JSON ends early; is the file truncated?", place)
	}
	return fmt.Errorf("%s: not valid JSON: %w", place, syntax.Err)
}
