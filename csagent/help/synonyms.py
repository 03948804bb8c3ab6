"""What the customers of any shop say for its usual topics. Each group is one more search term.

A group spans both languages, so a question also finds an article in the other. English is matched by stem.
"""

GROUPS = {
    "return": "return, send back, give back, take back, change mind, unwanted, 退, 寄回, 无理由",
    "refund": "refund, money back, reimburse, repay, 退款, 退钱, 退的钱, 到账, 返款",
    "cancel": "cancel, undo, call off, revoke, withdraw, accident, mistake, 取消, 撤, 不要了, 后悔, 拦截",
    "delivery": "deliver, delivery, ship, shipment, dispatch, arrive, postage, freight, many days, "
    "配送, 发货, 送达, 到货, 寄到, 送到, 几天, 运费, 邮费, 包邮",
    "tracking": "track, courier, carrier, 物流, 快递, 运单",
    "late": "late, delay, overdue, stuck, slow, 延误, 延迟, 超时, 太慢, 催, 没动, 没到, 迟迟",
    "lost": "lost, lose, missing, stolen, vanish, disappear, porch, doorstep, 丢, 没收到, 没拿到, 不见",
    "damaged": "damage, broken, crack, smash, shatter, dent, torn, leak, faulty, defect, "
    "破, 损, 碎, 裂, 坏, 瑕疵, 质量",
    "exchange": "exchange, swap, trade, replace, size, bigger, larger, smaller, 换, 尺码, 尺寸",
    "address": "address, street, postcode, zip, recipient, 地址, 收件人, 收货人",
    "invoice": "invoice, receipt, bill, vat, tax, 发票, 开票, 票据, 收据, 报销, 报账, 税",
    "payment": "pay, payment, credit card, debit card, visa, mastercard, amex, paypal, cash, "
    "支付, 付款, 付钱, 给钱, 微信付, 信用卡, 银行卡",
    "warranty": "warranty, guarantee, repair, fix, died, dead, stop working, malfunction, "
    "修, 质保, 三包, 故障, 失灵, 保多久",
    "person": "person, human, someone, somebody, staff, representative, agent, complain, complaint, "
    "人工, 真人, 活人, 客服, 投诉",
    "discount": "discount, coupon, promo, promotion, 优惠, 折扣, 打折, 满减",
}
