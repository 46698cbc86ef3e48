package watch

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/wfmend/wfmend/internal/kube"
)

// resource is the part of a client that an informer needs.
type resource[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// pagedListWatch slims each page before it fetches the next, for API servers without streaming lists.
func pagedListWatch[L runtime.Object](client resource[L], selector string, slim slimmer) *cache.ListWatch {
	return &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return client.Watch(ctx, options)
		},
		// The reflector's options are dropped: at resourceVersion 0 the server ignores the limit.
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			all := &metainternal.List{}
			for options := (metav1.ListOptions{LabelSelector: selector, Limit: kube.PageSize}); ; {
				page, err := client.List(ctx, options)
				if err != nil {
					return nil, err
				}
				if options.Continue, err = appendPage(all, page, slim); err != nil || options.Continue == "" {
					return all, err
				}
			}
		},
	}
}

func appendPage(all *metainternal.List, page runtime.Object, slim slimmer) (next string, err error) {
	list, err := meta.ListAccessor(page)
	if err != nil {
		return "", err
	}
	all.ResourceVersion = list.GetResourceVersion()
	return list.GetContinue(), meta.EachListItem(page, func(item runtime.Object) error {
		all.Items = append(all.Items, slim(item))
		return nil
	})
}
