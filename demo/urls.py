from django.urls import path

from demo import views
from orders.writes import AddToCart, UpdateCartQuantity

urlpatterns = [
    path("", views.show_catalogue, name="storefront-catalogue"),
    path("products/<path:product>/", views.show_product, name="storefront-product"),
    path("pictures/<slug:product>.svg", views.show_picture),
    path("cart/", views.show_cart, name="storefront-cart"),
    path("cart/add/", views.change_cart, {"kind": AddToCart}, name="storefront-cart-add"),
    path("cart/set/", views.change_cart, {"kind": UpdateCartQuantity}, name="storefront-cart-set"),
    path("orders/", views.show_orders, name="storefront-orders"),
    path("help/", views.show_help, name="storefront-help"),
    path("help/<path:slug>/", views.show_article, name="storefront-article"),
    path("mailbox/", views.show_mailbox, name="storefront-mailbox"),
    path("sign-in/", views.sign_in, name="storefront-sign-in"),
]
