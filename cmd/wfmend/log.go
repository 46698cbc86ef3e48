package main

import (
	"os"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	uberzap "go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// newLogger never samples. controller-runtime's drops all but a hundredth of like lines past 100 a
// second, and each repair's line is part of its trail.
func newLogger(options zap.Options) logr.Logger {
	level := options.Level
	if level == nil {
		level = zapcore.InfoLevel
	}
	if options.Development {
		return zap.New(zap.UseFlagOptions(&options))
	}
	var encoder zapcore.Encoder
	timeFormat := func(config *zapcore.EncoderConfig) { config.EncodeTime = options.TimeEncoder }
	if options.NewEncoder != nil {
		encoder = options.NewEncoder(timeFormat)
	} else {
		config := uberzap.NewProductionEncoderConfig()
		timeFormat(&config)
		encoder = zapcore.NewJSONEncoder(config)
	}
	core := zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), level)
	return zapr.NewLogger(uberzap.New(core))
}
