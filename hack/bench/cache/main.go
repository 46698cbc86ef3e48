// Command cache is the benchmark's baseline: a stock controller-runtime cache, in a process of its own.
// It exits once it has synced.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wfmend/wfmend/internal/argo"
)

func main() {
	full := flag.Bool("full", false, "Cache whole Workflows, and not the metadata of Workflows and pods")
	flag.Parse()
	ctrl.SetLogger(logr.Discard())
	kind := argo.Workflows.GroupVersion().WithKind(argo.Kind)
	workflows, pods, whole := &metav1.PartialObjectMetadata{}, &metav1.PartialObjectMetadata{}, &unstructured.Unstructured{}
	workflows.SetGroupVersionKind(kind)
	whole.SetGroupVersionKind(kind)
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Pod"))
	objects := []client.Object{workflows, pods}
	if *full {
		objects = []client.Object{whole}
	}
	if err := fill(context.Background(), objects); err != nil {
		log.Fatal(err)
	}
}

func fill(ctx context.Context, objects []client.Object) error {
	// Without managedFields, as any cache that minds its memory is.
	c, err := cache.New(ctrl.GetConfigOrDie(), cache.Options{DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return err
	}
	for _, object := range objects {
		if _, err := c.GetInformer(ctx, object); err != nil {
			return err
		}
	}
	go func() { log.Fatal(c.Start(ctx)) }()
	c.WaitForCacheSync(ctx)
	return nil
}
